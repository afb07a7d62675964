BUILD ?= build
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
GENERATOR = $(if $(shell command -v ninja),-G Ninja)

.PHONY: all configure run everything install wheel bench test lint clean
all: configure
	cmake --build $(BUILD) -j $(JOBS) --target accelscope_cli

configure:
	@scripts/setup build
	@$(MAKE) --no-print-directory $(BUILD)/CMakeCache.txt

$(BUILD)/CMakeCache.txt:
	cmake -S . -B $(BUILD) $(GENERATOR) $(CMAKE_FLAGS) || { rm -f $@; exit 1; }

run: all
	$(BUILD)/bin/accelscope memory
	@echo
	cmake --build $(BUILD) -j $(JOBS) --target plain_examples
	scripts/record-example $(BUILD)
	@echo
	$(BUILD)/bin/accelscope demo -o $(BUILD)/demo.ascope
	$(BUILD)/bin/accelscope trace export $(BUILD)/demo.ascope --format perfetto -o $(BUILD)/demo.pftrace
	$(BUILD)/bin/accelscope report $(BUILD)/demo.ascope -o $(BUILD)/report.html
	@echo "Open $(BUILD)/report.html in a browser, or $(BUILD)/demo.pftrace in https://ui.perfetto.dev"

everything: configure
	@scripts/setup test
	cmake $(BUILD) >/dev/null
	cmake --build $(BUILD) -j $(JOBS)

install: configure
	cmake --build $(BUILD) -j $(JOBS) --target accelscope_installed
	cmake --install $(BUILD) $(if $(PREFIX),--prefix $(PREFIX))

wheel:
	@scripts/setup build
	scripts/build-wheel

bench: everything
	benchmarks/run $(BUILD)

test: everything
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure
	ACCELSCOPE_BUILD_DIR=$(BUILD) .venv/bin/pytest -q

lint: configure
	@scripts/setup test lint
	scripts/lint

clean:
	rm -rf $(BUILD)
