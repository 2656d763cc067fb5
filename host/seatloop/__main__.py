from seatloop.cli import main

main()
