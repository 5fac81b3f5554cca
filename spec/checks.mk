# Tests, conformance suites and linters.

C_TESTS := $(patsubst spec/c/%.c,$(BUILD)/spec/%,$(wildcard spec/c/*_test.c))
C_FILES := $(shell find core spec bench -name .peers -prune -o -name '*.[ch]' -print 2>/dev/null)
TEST_LIBS = $(BUILD)/lib/libmoonsieve-http.a $(BUILD)/lib/libmoonsieve.a $(CORE_LIBS) $(HTTP_LIBS) -lcjson
LUA_ROOTS := $(wildcard lua spec bench)

.PHONY: test specs c-tests sanitize fuzz conformance cross-compile lint lint-c lint-lua format

# $(call report,NAME,COMMAND) prints "ok NAME" or "not ok NAME", which .ci/run counts. A failure sets $$status.
report = if $(2); then echo "ok $(1)"; else echo "not ok $(1)"; status=1; fi

$(BUILD)/spec/%: $(BUILD)/obj/spec/c/%.o $(ARCHIVES)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $< $(TEST_LIBS) -o $@

c-tests: $(C_TESTS)
	@status=0; for test in $^; do $(call report,$$test,$$test); done; exit $$status

# SPECS narrows the run to some files or directories.
specs: all
	$(SPEC_ENV) busted --lua=$(LUAJIT) $(SPECS)

# A second make, because the first read its settings before the packages were there.
test: test-deps
	@$(MAKE) --no-print-directory -j2 all $(C_TESTS)
	@$(MAKE) --no-print-directory -k c-tests specs

SANITIZERS := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all -DMSV_SANITIZED
SANITIZED = $(MAKE) --no-print-directory BUILD=$(BUILD)/sanitize CFLAGS="$(SANITIZERS) -DMSV_PORTABLE"
ASAN_RUNTIME = $(firstword $(wildcard $(foreach name,libclang_rt.asan-$(shell uname -m).so libasan.so, \
  $(shell $(CC) -print-file-name=$(name)))))

# This build also runs the portable scanners. LuaJIT is not instrumented, so the runtime is preloaded, and leaks are
# left to the C tests.
sanitize:
	@$(SANITIZED) -j2 all c-tests
	@$(SANITIZED) specs \
	  SPEC_ENV="LD_PRELOAD=$(ASAN_RUNTIME) ASAN_OPTIONS=detect_leaks=0" \
	  SPECS="--exclude-tags=live,unsanitized $(SPECS)"
	@$(MAKE) --no-print-directory -j2 BUILD=$(BUILD)/threads CFLAGS="-O1 -g -fsanitize=thread" \
	  C_TESTS="$(BUILD)/threads/spec/threads_test $(BUILD)/threads/spec/http_test" c-tests

TARGET ?= $(basename $(notdir $(wildcard spec/fuzz/*.c)))
FUZZ_SECONDS ?= 300
FUZZ_FLAGS ?= -max_total_time=$(FUZZ_SECONDS)

$(BUILD)/fuzzers/%: $(BUILD)/obj/spec/fuzz/%.o $(ARCHIVES)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -fsanitize=fuzzer $< $(TEST_LIBS) -o $@

fuzz:
	@$(MAKE) --no-print-directory -s -j2 BUILD=$(BUILD)/fuzz CC=clang-22 CFLAGS="$(SANITIZERS) -fsanitize=fuzzer-no-link" \
	  $(TARGET:%=$(BUILD)/fuzz/fuzzers/%)
	@status=0; for name in $(TARGET); do \
	  corpus=$(BUILD)/fuzz/corpus/$$name; mkdir -p $$corpus; \
	  nice $(BUILD)/fuzz/fuzzers/$$name $(FUZZ_FLAGS) -timeout=20 -artifact_prefix=$$corpus- \
	    $$(ls spec/fuzz/$$name.dict 2>/dev/null | sed 's/^/-dict=/') $$corpus $$(ls -d spec/fuzz/seeds/$$name 2>/dev/null) \
	    > $$corpus.log 2>&1; code=$$?; \
	  [ $$code = 0 ] || tail -n 60 $$corpus.log; \
	  $(call report,fuzz $$name: $$(tail -n 1 $$corpus.log),[ $$code = 0 ]); \
	done; exit $$status

# The reply cases lie beside the directory of public suites.
conformance: all
	@status=0; for suite in spec/conformance/*.lua; do \
	  $(call report,$$suite,$(LUAJIT) $$suite $(SUITES) $(SUITES)/../replies); done; exit $$status

# Compiles the library, with its NEON code, for AArch64. The dependencies' headers do not depend on the architecture.
cross-compile:
	@$(MAKE) --no-print-directory -j2 BUILD=$(BUILD)/aarch64 CC="clang-22 --target=aarch64-linux-gnu" CFLAGS=-O1 \
	  CPPFLAGS="-nostdlibinc -idirafter /usr/aarch64-linux-gnu/include -idirafter /usr/include" \
	  $(BUILD)/aarch64/lib/libmoonsieve.a

# The static analyzer's budget for each function. Its own default, 225000, takes four times as long.
ANALYZER_NODES ?= 50000

lint-c:
	clang-format-22 --dry-run -Werror $(C_FILES)
	printf '%s\n' $(filter %.c,$(C_FILES)) | xargs -P "$$(nproc)" -I{} clang-tidy-22 --quiet {} -- -std=c23 $(INCLUDES) \
	  -fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_NODES)

lint-lua:
	stylua --check $(LUA_ROOTS)
	luacheck --quiet $(LUA_ROOTS)
	lua-language-server --check=lua --checklevel=Warning --logpath=$(BUILD)/typecheck

lint: lint-deps
	@$(MAKE) --no-print-directory lint-lua lint-c

format:
	clang-format-22 -i $(C_FILES)
	stylua $(LUA_ROOTS)
