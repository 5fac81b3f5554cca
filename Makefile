VERSION := 0.1.0
PREFIX ?= /usr/local
ROOT := $(if $(filter /%,$(firstword $(PREFIX))),,$(CURDIR)/)$(PREFIX)
BINDIR ?= $(ROOT)/bin
LIBDIR ?= $(ROOT)/lib
INCLUDEDIR ?= $(ROOT)/include
DATADIR ?= $(ROOT)/share/moonsieve
LUADIR ?= $(ROOT)/share/lua/5.1
LUALIBDIR ?= $(LIBDIR)/lua/5.1
ROCKSPEC := moonsieve-dev-1.rockspec
SONAME := libmoonsieve.so.0
BUILD ?= build
LUAJIT ?= $(shell command -v luajit)
SUITES ?= ../shared/suites

# Unless CC is set, the build uses the first of these that is recent enough.
CC_CANDIDATES ?= cc gcc-16 clang-22
ifneq ($(if $(CC),$(filter default,$(origin CC)),empty),)
override CC := $(or $(shell .ci/find-compiler $(CC_CANDIDATES)),cc)
endif

CFLAGS ?= -O2 -g
LUA_CFLAGS ?= $(shell pkg-config --cflags luajit 2>/dev/null)
INCLUDES := -Icore -Icore/include $(LUA_CFLAGS) -D_POSIX_C_SOURCE=200809L -DMSV_VERSION_TEXT='"$(VERSION)"'
COMPILE = $(CC) -std=c23 -Wall -Wextra $(if $(CI),-Werror) -fPIC -fno-plt -fvisibility=hidden $(INCLUDES) $(CPPFLAGS) $(CFLAGS)
CORE_LIBS := -lpcre2-8 -lutf8proc -lm
HTTP_LIBS := -lcurl -lpthread

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(sort $(wildcard $(1:%=%/*.c) $(1:%=%/*/*.c))))
CORE_OBJECTS := $(call objects,$(addprefix core/,base document formats schema reply grounding api))
HTTP_OBJECTS := $(call objects,core/http)

# Each directory of core/bindings/lua is one Lua module: core/bindings/lua/NAME is moonsieve.NAME.
MODULE_NAMES := $(notdir $(wildcard core/bindings/lua/*))
MODULE_DIR := $(BUILD)/lib/lua/5.1/moonsieve
MODULES := $(MODULE_NAMES:%=$(MODULE_DIR)/%.so)
MODULE_LIBS_core := $(BUILD)/lib/libmoonsieve.a $(CORE_LIBS)
MODULE_LIBS_curl := $(BUILD)/lib/libmoonsieve-http.a $(BUILD)/lib/libmoonsieve.a $(HTTP_LIBS)
MODULE_LIBS_digest := -lmd
MODULE_LIBS_editline := -ledit
MODULE_LIBS_grounding := $(MODULE_LIBS_core)
PARSER := $(MODULE_DIR)/argparse.luac
ARCHIVES := $(BUILD)/lib/libmoonsieve.a $(BUILD)/lib/libmoonsieve-http.a

export LUA_PATH := $(CURDIR)/lua/?.lua;$(CURDIR)/lua/?/init.lua;$(CURDIR)/?.lua;;
export LUA_CPATH := $(abspath $(BUILD))/lib/lua/5.1/?.so;;
export MOONSIEVE_BUILD := $(abspath $(BUILD))
export PATH := $(CURDIR)/.tools/bin:$(PATH):/usr/sbin

.PHONY: all install install-lua install-rock uninstall dist rockspec clean check-compiler
.PHONY: build-deps test-deps lint-deps bench-deps
.SECONDARY:
.SECONDEXPANSION:
all: $(ARCHIVES) $(BUILD)/lib/libmoonsieve.so $(MODULES) $(PARSER) $(BUILD)/bin/moonsieve

check-compiler:
	@.ci/find-compiler '$(CC)' > /dev/null || { \
	  echo "moonsieve is written in C23 and requires GCC 16 or clang 22. CC=$(CC) is: $$($(CC) --version 2>&1 | head -n 1)"; \
	  echo "Set CC to a newer compiler, or run 'make build-deps' to install one on Debian."; exit 1; } >&2

$(BUILD)/obj/%.o: %.c | check-compiler
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c $< -o $@

$(BUILD)/lib/libmoonsieve.a: $(CORE_OBJECTS)
$(BUILD)/lib/libmoonsieve-http.a: $(HTTP_OBJECTS)
$(ARCHIVES):
	@mkdir -p $(@D) && rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/lib/libmoonsieve.so: $(CORE_OBJECTS)
	@mkdir -p $(@D)
	$(CC) -shared $(CFLAGS) $(LDFLAGS) -Wl,-soname,$(SONAME) $^ $(CORE_LIBS) -lcjson -o $@

$(MODULE_DIR)/%.so: $$(call objects,core/bindings/lua/$$*) $(ARCHIVES)
	@mkdir -p $(@D)
	$(CC) -shared $(CFLAGS) $(LDFLAGS) -Wl,--exclude-libs,ALL $(filter %.o,$^) $(MODULE_LIBS_$*) -o $@

# Compiling argparse is a fifth of a short command's time. When this file is empty, the command reads the source.
$(PARSER):
	@mkdir -p $(@D)
	-$(LUAJIT) -e 'io.write(string.dump(loadfile((assert(package.searchpath("argparse", package.path)))), true))' > $@

# $(call launcher,LUA_DIR,MODULE_DIR) prints the command with its paths filled in.
launcher = sed -e 's|@LUAJIT@|$(LUAJIT)|' -e 's|@LUA_DIR@|$(1)|g' -e 's|@MODULE_DIR@|$(2)|' lua/moonsieve.in

$(BUILD)/bin/moonsieve: lua/moonsieve.in
	@mkdir -p $(@D)
	$(call launcher,$(CURDIR)/lua,$(abspath $(BUILD))/lib/lua/5.1) > $@ && chmod +x $@

remove_modules = rm -rf "$(DESTDIR)$(LUALIBDIR)/moonsieve" "$(DESTDIR)$(LUADIR)/moonsieve"

# What Lua programs and the command need. A module that an earlier version left could hide one of this version.
install-lua: $(MODULES) $(PARSER)
	$(remove_modules)
	install -d "$(DESTDIR)$(LUALIBDIR)/moonsieve" "$(DESTDIR)$(LUADIR)" "$(DESTDIR)$(DATADIR)" "$(DESTDIR)$(BINDIR)"
	install -m 644 $^ "$(DESTDIR)$(LUALIBDIR)/moonsieve"
	cp -R lua/moonsieve "$(DESTDIR)$(LUADIR)"
	cp -R lua/policies schemas "$(DESTDIR)$(DATADIR)"
	chmod -R a+rX "$(DESTDIR)$(LUADIR)/moonsieve" "$(DESTDIR)$(DATADIR)"
	$(call launcher,$(LUADIR),$(LUALIBDIR)) > "$(DESTDIR)$(BINDIR)/moonsieve"
	chmod 755 "$(DESTDIR)$(BINDIR)/moonsieve"

install: all install-lua
	install -d "$(DESTDIR)$(LIBDIR)/pkgconfig" "$(DESTDIR)$(INCLUDEDIR)"
	install -m 644 core/include/moonsieve.h "$(DESTDIR)$(INCLUDEDIR)"
	install -m 644 $(BUILD)/lib/libmoonsieve.a "$(DESTDIR)$(LIBDIR)"
	install -m 644 $(BUILD)/lib/libmoonsieve.so "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libmoonsieve.so"
	sed -e 's|@LIBDIR@|$(LIBDIR)|' -e 's|@INCLUDEDIR@|$(INCLUDEDIR)|' -e 's|@VERSION@|$(VERSION)|' \
	  core/moonsieve.pc.in > "$(DESTDIR)$(LIBDIR)/pkgconfig/moonsieve.pc"
	chmod 644 "$(DESTDIR)$(LIBDIR)/pkgconfig/moonsieve.pc"

# LuaRocks moves the modules into its tree after this, and leaves the data in the rock's own directory.
install-rock: LUA_PATH := $(TREE)/share/lua/5.1/?.lua;;
install-rock: install-lua
	$(call launcher,$(TREE)/share/lua/5.1,$(TREE)/lib/lua/5.1) > "$(BINDIR)/moonsieve"
	sed -i 's|^  data_directory = .*|  data_directory = "$(DATADIR)",|' "$(LUADIR)/moonsieve/util/paths.lua"

uninstall:
	$(remove_modules)
	for file in $$(cd lua && find policies -type f) $$(find schemas -type f); do rm -f "$(DESTDIR)$(DATADIR)/$$file"; done
	[ ! -d "$(DESTDIR)$(DATADIR)" ] || find "$(DESTDIR)$(DATADIR)" -type d -empty -delete
	rm -f "$(DESTDIR)$(BINDIR)/moonsieve" "$(DESTDIR)$(INCLUDEDIR)/moonsieve.h" \
	  $(foreach file,libmoonsieve.a libmoonsieve.so $(SONAME) pkgconfig/moonsieve.pc,"$(DESTDIR)$(LIBDIR)/$(file)")

dist:
	@mkdir -p $(BUILD)
	git archive --prefix=moonsieve-$(VERSION)/ -o $(BUILD)/moonsieve-$(VERSION).tar.gz HEAD

GIT_URL ?= git+file://$(CURDIR)
rockspec:
	@mkdir -p $(BUILD)
	sed -e '/^-- The project has/,+1d' -e 's|^source = .*|source = { url = "$(GIT_URL)" }|' $(ROCKSPEC) > $(BUILD)/$(ROCKSPEC)

build-deps test-deps lint-deps bench-deps:
	@.ci/install-deps $(@:-deps=)

clean:
	rm -rf $(BUILD)

-include $(wildcard $(addprefix $(BUILD)/obj/,*/*/*.d */*/*/*.d */*/*/*/*.d))
include $(wildcard spec/*.mk spec/*/*.mk bench/*.mk)
