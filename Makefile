# The front door. CMake does the building.
BUILD ?= build
PREFIX ?= /usr/local
PYTHON ?= /usr/bin/python3
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
TEST_FLAGS ?=
FUZZ_SECONDS ?= 600
FUZZ_TARGETS ?=

MAKEFLAGS += --no-print-directory

# $(call cmake_build,DIRECTORY,OPTIONS,TARGETS)
define cmake_build
	@cmake -S . -B $(1) --log-level=WARNING $(CMAKE_FLAGS) $(2) >/dev/null
	@cmake --build $(1) --parallel $(JOBS) --target $(3)
endef

.PHONY: all demo test test-sanitized static bench fuzz lint format install clean

all:
	$(call cmake_build,$(BUILD),,everprof)

demo:
	@scripts/setup.sh demo
	@$(MAKE) all
	@scripts/demo.sh $(BUILD)/everprof

static:
	$(call cmake_build,$(BUILD)/static,-DEVERPROF_STATIC=ON,everprof)
	cp $(BUILD)/static/everprof $(BUILD)/everprof-static

test:
	@scripts/setup.sh test
	$(call cmake_build,$(BUILD),,everprof unit_tests)
	$(PYTHON) -m pytest tests --build $(BUILD) $(TEST_FLAGS)

test-sanitized:
	@scripts/setup.sh test
	$(call cmake_build,$(BUILD)/sanitized,-DEVERPROF_SANITIZE=ON,everprof unit_tests)
	$(PYTHON) -m pytest tests --build $(BUILD)/sanitized $(TEST_FLAGS)

bench:
	@scripts/setup.sh bench
	@$(MAKE) all
	$(PYTHON) -m bench $(BUILD)/everprof $(BENCH_FLAGS)

fuzz:
	@scripts/setup.sh fuzz
	$(call cmake_build,$(BUILD)/fuzzing,-DCMAKE_C_COMPILER=clang -DEVERPROF_SANITIZE=ON \
		-DCMAKE_C_FLAGS=-fsanitize=fuzzer-no-link,fuzzers)
	@PYTHON=$(PYTHON) fuzz/run.sh $(BUILD)/fuzzing $(FUZZ_SECONDS) $(FUZZ_TARGETS)

lint:
	@scripts/setup.sh lint
	@$(MAKE) all
	@PYTHON=$(PYTHON) scripts/lint.sh $(BUILD)

format:
	git ls-files -co --exclude-standard '*.c' '*.h' '*.cpp' | xargs clang-format -i

install: all
	cmake --install $(BUILD) --prefix $(PREFIX)

clean:
	rm -rf $(BUILD)
