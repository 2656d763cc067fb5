"""The messages between the virtual board and its plant.

Each is an array of `WORDS` words, followed by the console's bytes. The answer to a step then has
one I2C read for each millisecond that it grants.
"""

WORDS = 76
PINS_A_WORD = 25
MOST_STEPS = 20
MOST_BURST_BYTES = 32

# From the board
REQUEST = 0
BYTE_COUNT = 1  # also in the answer
CHANGE_COUNT = 2
ROOM = 3  # in the receive ring
I2C_ADDRESS = 4
I2C_REGISTER = 5
I2C_VALUE = 6  # the byte to write, or how many to read
BAUD = 7
IS_TICK_NEXT = 8
FIRST_CHANGE = 10  # pin, duty of 65535, frequency
CHANGE_SLOTS = 18

# Requests. A step also repeats the last I2C read, so that a tick needs no second exchange.
STEP = 1
FLUSH = 2  # the only one with no answer
I2C_READ = 3
I2C_WRITE = 4
I2C_SCAN = 5
SOFT_RESET = 6  # the value says whether to come back in the raw REPL
WATCHDOG_RESET = 7
POWER_CUT = 8
PANIC = 9  # an ESP32 restarts, and its pins carry on

# From the plant
ORDER = 0
I2C_RESULT = 2
BACKED_UP = 3
ORDER_VALUE = 4
FIRST_GROUNDED = 5  # a bit for each pin, in two words
STEP_COUNT = 7
FIRST_POT = 8  # pin and counts, eight times
BURST_BYTES = 24  # for each step
RAISED_PIN = 25  # the input that a jumper holds high, or -1
FIRST_I2C_BYTE = 32
FIRST_FIFO_LEVEL = 64  # for each of twelve state machines

# I2C results
ACKNOWLEDGED = 0
NO_ANSWER = 1
BUS_HELD = 2

# Orders
HANG = 1
RAISE = 2
SET_CLOCK_MS = 3
CUT_POWER_IN_WRITE = 4
AGE_FEED_MS = 5

# Special values of a change's frequency, which say what kind of value it carries. For the PIO
# kinds, the pin is the number of a state machine.
SERIAL_BYTE = -1
PIO_WORD = -2
PIO_SET_UP = -3
PIO_ACTIVE = -4
