# Each bench/NAME/run prints a table of ours beside the peers. BENCH narrows the run to some names.

BENCH ?= $(patsubst bench/%/run,%,$(wildcard bench/*/run))

.PHONY: bench

bench: bench-deps
	@$(MAKE) --no-print-directory -s -j2 all
	@for name in $(BENCH); do printf '\n## %s\n\n' $$name; SUITES=$(SUITES) bench/$$name/run || exit 1; done
