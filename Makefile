# Needs Python 3.11 or later. Every target sets up what it uses, inside .venv.
PYTHON ?= python3
BIN := .venv/bin
# The tests start hundreds of processes, and each would compile all that it imports.
unexport PYTHONDONTWRITEBYTECODE
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
PYTEST = $(BIN)/python -m pytest --numprocesses auto --dist worksteal --junitxml=.results/$@.xml

# The subjects of the long tests: `make test-long-firmware`, and so on.
LONG_firmware := tests/firmware tests/rules tests/stored tests/sim
LONG_boards := tests/hardware tests/host/board tests/host/commission tests/host/selftest
LONG_inputs := tests/host/games tests/host/inputs
LONG_driving := tests/host/drive tests/host/judge tests/host/run tests/host/test_*.py
LONG_sizing := tests/host/lap tests/host/size tests/host/measure tests/host/tune tests/host/design
LONG_pages := tests/host/compare tests/host/dashboard tests/host/report tests/test_*.py
LONG_whole := tests/end_to_end

.PHONY: demo test test-long test-windows coverage skips lint benchmark benchmark-hour campaign \
	false-stops fuzz mutate studies clean

demo: .venv/installed
	$(BIN)/seatloop demo

test: .venv/installed-test
	$(PYTEST) -m "not long and not slow"

test-long: .venv/installed-test
	$(PYTEST) -m "(long or slow) and not study"

test-long-%: .venv/installed-test
	$(PYTEST) -m "(long or slow) and not study" $(or $(LONG_$*),$(error $* is no subject: see the Makefile))

studies: .venv/installed-test
	$(PYTEST) -m study

skips: .venv/installed
	$(BIN)/python tests/tools/skips.py .results

test-windows: .venv/installed-wine
	PYTHONPATH=tests $(BIN)/python tests/tools/under_wine.py $(TESTS)

coverage: .venv/installed-test
	PYTHONPATH=tests/tools $(PYTEST) -m "not long" --cov -p guest_coverage \
		tests/firmware tests/rules/test_limits.py tests/rules/test_motors.py tests/rules/test_safety.py \
		tests/rules/test_homing.py tests/host/board tests/host/drive/test_lost_and_fast.py \
		tests/host/drive/test_controllers.py tests/end_to_end/test_letting_down.py \
		tests/host/drive/test_evening.py

lint: .venv/installed-lint .stubs/rp2 .stubs/esp32
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	for port in rp2 esp32; do \
		MYPYPATH=firmware:.stubs/$$port $(BIN)/mypy --config-file firmware/mypy.ini \
			--custom-typeshed-dir .stubs/$$port --cache-dir .mypy_cache/$$port -p seatloop_fw || exit 1; \
	done
	$(BIN)/lint-imports --no-cache
	$(BIN)/python tests/tools/cross_compile.py

benchmark: .venv/installed-test
	$(BIN)/seatloop benchmark
	$(BIN)/seatloop benchmark --port emu://
	$(BIN)/seatloop benchmark --port emu:// --rig seat-mover-wiper
	$(BIN)/seatloop benchmark --port emu:// --rig stewart
	$(BIN)/python tests/benchmarks/pico_rates.py
	$(BIN)/python tests/benchmarks/udp_latency.py
	$(BIN)/python tests/benchmarks/searches.py $(LAP)

benchmark-hour: .venv/installed-test
	$(BIN)/python tests/benchmarks/long_run.py
	$(BIN)/python tests/benchmarks/long_drive.py $(LAP)

campaign: .venv/installed-test
	PYTHONPATH=tests $(BIN)/python tests/tools/fault_campaign.py 10000

false-stops: .venv/installed-test
	rm -rf runs/false-stops
	PYTHONPATH=tests $(BIN)/python tests/tools/false_stops.py

fuzz: .venv/installed-test
	$(PIP) atheris
	PYTHONPATH=tests $(BIN)/python tests/tools/fuzz.py

mutate: .venv/installed-test
	PYTHONPATH=tests $(BIN)/python tests/tools/mutate.py

clean:
	rm -rf .venv .stubs .windows .results .*_cache

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(PIP) --editable .
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/python
	$(PIP) --editable ".[$*]" --editable examples/bus-servo
	touch $@ .venv/installed

# Apart from the environment, because each port's stubs replace the standard library's.
.stubs/%: | $(BIN)/python
	$(PIP) --target $@ "micropython-$*-stubs==1.29.*"
