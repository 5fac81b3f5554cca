rockspec_format = "3.0"
package = "moonsieve"
version = "dev-1"

-- The project has no public address. `luarocks make` builds the directory that it runs in, and never reads this URL.
-- For `luarocks install`, `make rockspec` writes a copy that holds the URL of your clone.
source = { url = "git+file://." }

description = {
  summary = "Validation, repair and retry policies for language-model output",
  detailed = "Needs GCC 16 or clang 22, LuaJIT 2.1, and the headers of PCRE2, utf8proc, cJSON, libcurl, libedit and libmd.",
  license = "MIT",
}

dependencies = { "lua == 5.1", "argparse >= 0.7", "lpeg >= 1.0" }

-- The command starts LuaJIT itself, whichever Lua runs LuaRocks.
deploy = { wrap_bin_scripts = false }

build = {
  type = "make",
  build_pass = false,
  install_target = "install-rock",
  install_variables = {
    -- LuaRocks's own compiler is used if it is recent enough.
    CC = "",
    CC_CANDIDATES = "$(CC) gcc-16 clang-22",
    CFLAGS = "$(CFLAGS)",
    BINDIR = "$(BINDIR)",
    DATADIR = "$(PREFIX)",
    LUADIR = "$(LUADIR)",
    LUALIBDIR = "$(LIBDIR)",
    TREE = "$(SCRIPTS_DIR)/..",
  },
}
