# The short way to CMake, the tests and the linters. `make help` lists the targets. See docs/project/building.md.
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
MAKEFLAGS += --no-print-directory
export JOBS SETUP SINCE
# With paths relative to the checkout, ccache serves every clone.
export CCACHE_BASEDIR ?= $(CURDIR)

PRESET_CHECKS := check-gcc check-long check-clang check-asan check-tsan
# The sanitizers of gcc 12 cannot start under the wide address randomisation of newer kernels.
FIXED_ADDRESSES = $(shell setarch -R true 2>/dev/null && echo setarch -R)
# The environment that setup.sh makes. Recipes expand before they run, so the shell looks for it.
PYTHON ?= $$(command -v "$(CURDIR)/.tools/bin/python" || command -v python3)
WITH_PYTHON = -DTICKWORK_PYTHON=ON -DPython3_EXECUTABLE="$(PYTHON)"

.PHONY: all library run game wheel test test-all test-platforms $(PRESET_CHECKS) check-pythons check-ports bench baseline lint lint-all format clean help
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

wheel: ## a wheel in build/dist that carries its libraries and the inspector
	@scripts/setup.sh tests
	@scripts/wheel.sh "$(PYTHON)"

test: check-gcc ## the C, Lua, Python, command and docs tests, in one release build; ONLY=regex picks some

test-all: lint-all check-long check-pythons check-clang check-asan check-tsan test-platforms check-ports ## every other check

test-platforms: ## the same bits on x86-64, AArch64, Windows and WebAssembly; ONLY=regex picks some
	@scripts/setup.sh platforms
	@scripts/lint.sh platforms
	tests/platforms/run.sh $(if $(ONLY),'$(value ONLY)')

check-ports: ## compile the library, the command and the Python package for macOS, and what is ported for Windows
	@scripts/setup.sh tests
	@scripts/setup.sh zig
	PATH="$(CURDIR)/.tools-zig/bin:$$PATH" tests/platforms/compile.sh

# The Python package is tested in the gcc build only. Its tests that are labelled `long` wait for test-all.
PRESET = $*
LEVEL := checks
check-gcc: LEVEL := tests
check-long: PRESET := gcc
check-gcc check-long: OPTIONS = $(WITH_PYTHON)

$(PRESET_CHECKS): check-%:
	@scripts/setup.sh $(LEVEL)
	@cmake --preset $(PRESET) $(OPTIONS) >/dev/null
	@cmake --build build/$(PRESET) --parallel $(JOBS)
	$(FIXED_ADDRESSES) ctest --preset $* --parallel $(JOBS) $(if $(ONLY),--tests-regex '$(value ONLY)') \
		$(if $(LABEL),--label-regex '^($(value LABEL))$$')

check-pythons: ## the package's tests under the oldest and the newest Python
	@scripts/setup.sh tests
	@cmake --preset gcc $(WITH_PYTHON) >/dev/null
	@cmake --build build/gcc --parallel $(JOBS)
	@scripts/setup.sh python3.10
	@scripts/setup.sh python3.14
	@printf '%s\n' 3.10 3.14 | xargs -P $(JOBS) -I @ tests/python/run_under.sh .tools-python@/bin/python build/gcc

bench: ## the benchmark; ONLY=regex picks rows, and a whole run rewrites docs/performance.md
	@scripts/setup.sh tests
	@cmake --preset bench $(WITH_PYTHON) >/dev/null
	@cmake --build build/bench --parallel $(JOBS) --target contestants >/dev/null
	@python3 -B bench/run.py build/bench/contestants.json --json build/bench.json $(if $(REPEATS),--repeats $(REPEATS)) \
		$(if $(MINUTES),--minutes $(MINUTES)) $(if $(ONLY),--only '$(value ONLY)') $(if $(RESUME),--resume) \
		$(if $(if $(ONLY),$(PAGE),whole),--page docs/performance.md --saved build/bench-saved.json)

baseline: ## take today's API as the baseline that the tests compare it with
	@scripts/setup.sh tests
	@cmake --preset gcc $(WITH_PYTHON) >/dev/null
	@cmake --build build/gcc --parallel $(JOBS) --target baseline

lint: WHICH := changed
lint: ## the linters, on the files that differ from upstream, or from the commit SINCE
lint-all: WHICH := all
lint-all: ## the linters, on every file
lint lint-all:
	@scripts/setup.sh linters
	@cmake --preset lint $(WITH_PYTHON) >/dev/null
	@scripts/lint.sh $(WHICH)

format: ## format the C and Python sources in place
	@scripts/setup.sh linters
	@scripts/lint.sh format

clean: ## remove everything that was built
	rm -rf build

help: ## list these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-14s %s\n", $$1, $$2 }' Makefile
