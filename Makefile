# A front for CMake; see docs/building.md.
BUILD ?= build
JOBS ?= $(shell nproc)
PREFIX ?= /usr/local
VENV ?= $(BUILD)/venv
CMAKE_FLAGS ?=

# The build has its own JOBS, and takes no options from this make.
compile = MAKEFLAGS=--no-print-directory cmake --build $(BUILD) --parallel $(JOBS)

.PHONY: all demo test install format clean
.NOTPARALLEL:

all:
	@tools/setup build $(BUILD) $(CMAKE_FLAGS)
	@$(compile)

demo: all
	@$(BUILD)/bin/ritz-demo

test:
	@tools/setup test $(BUILD) $(VENV) $(CMAKE_FLAGS)
	@$(compile)
	@ctest --test-dir $(BUILD) --output-on-failure --no-tests=error
	@sed -n 's/^SKIPPED [^ ]* [^ ]* /Skipped: /p' $(BUILD)/Testing/Temporary/LastTest.log | sort -u

install: all
	@cmake --install $(BUILD) --prefix $(PREFIX)

format:
	git ls-files -z --cached --others --exclude-standard '*.c' '*.h' '*.cu' '*.cuh' '*.cpp' '*.hpp' | \
	    xargs -0 clang-format -i
	ruff format

clean:
	rm -rf $(BUILD)
