# The short way to CMake, the tests and the linters. `make help` lists the targets; docs/building.md has the rest.
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
MAKEFLAGS += --no-print-directory
export JOBS SETUP

PRESET_CHECKS := check-gcc check-clang check-asan check-tsan
# The sanitizers of gcc 12 cannot start under the wide address randomisation of newer kernels.
FIXED_ADDRESSES = $(shell setarch -R true 2>/dev/null && echo setarch -R)
# The environment that setup.sh makes. Recipes expand before they run, so the shell looks for it.
PYTHON ?= $$(command -v "$(CURDIR)/.tools/bin/python" || command -v python3)
WITH_PYTHON = -DTICKWORK_PYTHON=ON -DPython3_EXECUTABLE="$(PYTHON)"

.PHONY: all library run game test test-platforms check $(PRESET_CHECKS) bench baseline lint format clean help
# Each step already uses every core.
.NOTPARALLEL:

all: ## build build/tickwork and the libraries
	@scripts/setup.sh command
	@cmake --preset default >/dev/null
	@cmake --build build --parallel $(JOBS)

library: ## build only the libraries, which need no Lua
	@scripts/setup.sh library
	@cmake --preset default -DTICKWORK_CLI=OFF >/dev/null
	@cmake --build build --parallel $(JOBS) --target tickwork tickwork_shared

run: all ## run the meadow, and plot its population
	build/tickwork run scenarios/meadow.lua --plot build/population.svg

game: ## build the example game, and play it
	@scripts/setup.sh game
	@cmake --preset default -DTICKWORK_GAME=ON >/dev/null
	@cmake --build build --parallel $(JOBS) --target arena
	build/arena

test: lint $(PRESET_CHECKS) ## the linters, then the tests with gcc, clang, ASan with UBSan, and TSan

test-platforms: ## the same bits on x86-64, AArch64, Windows and WebAssembly; ONLY=regex picks some
	@scripts/setup.sh platforms
	@scripts/lint.sh platforms
	tests/platforms/run.sh $(if $(ONLY),'$(value ONLY)')

check: check-gcc ## the tests alone, in one release build; ONLY=regex picks some

# The Python package is tested in one build only.
LEVEL := tests
OPTIONS :=
check-gcc: LEVEL := python
check-gcc: OPTIONS = $(WITH_PYTHON)

$(PRESET_CHECKS): check-%:
	@scripts/setup.sh $(LEVEL)
	@cmake --preset $* $(OPTIONS) >/dev/null
	@cmake --build build/$* --parallel $(JOBS)
	$(FIXED_ADDRESSES) ctest --preset $* --parallel $(JOBS) $(if $(ONLY),--tests-regex '$(value ONLY)')

bench: ## the benchmark; ONLY=regex picks rows, and a whole run rewrites docs/performance.md
	@scripts/setup.sh python
	@cmake --preset bench $(WITH_PYTHON) >/dev/null
	@cmake --build build/bench --parallel $(JOBS) --target contestants >/dev/null
	@python3 -B bench/run.py build/bench/contestants.json --json build/bench.json $(if $(REPEATS),--repeats $(REPEATS)) \
		$(if $(ONLY),--only '$(value ONLY)',--page docs/performance.md)

baseline: ## add what is new in the API to the baseline that the tests hold it to
	@scripts/setup.sh python
	@cmake --preset gcc $(WITH_PYTHON) >/dev/null
	@cmake --build build/gcc --parallel $(JOBS) --target baseline

lint: ## the linters alone
	@scripts/setup.sh linters
	@cmake --preset lint $(WITH_PYTHON) >/dev/null
	@scripts/lint.sh check

format: ## format the C and Python sources in place
	@scripts/setup.sh linters
	@scripts/lint.sh format

clean: ## remove everything that was built
	rm -rf build

help: ## list these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-14s %s\n", $$1, $$2 }' Makefile
