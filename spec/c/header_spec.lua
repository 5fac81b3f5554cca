local PROGRAM = [[
#include "moonsieve.h"
int main(void) {
  msv_workspace *ws = msv_workspace_new(NULL);
  msv_schema *schema = NULL;
  bool is_valid = msv_compile(ws, "{}", 2, NULL, &schema) == MSV_OK && msv_check(ws, schema, "[1]", 3) == MSV_OK;
  msv_schema_free(schema);
  msv_workspace_free(ws);
  return is_valid ? 0 : 1;
}
]]

local SCRIPT = [[
exec 2>&1
executable=%s
%s -pedantic-errors -Wall -Wextra -Werror -Icore/include - -x none -o "$executable" \
  "$MOONSIEVE_BUILD/lib/libmoonsieve.a" -lpcre2-8 -lutf8proc -lm <<'END' && "$executable"
%sEND
echo "status $?"
]]

describe("moonsieve.h #unsanitized", function()
  for _, language in ipairs({
    { name = "C11", compiler = "cc -std=c11 -x c" },
    { name = "C++11", compiler = "c++ -std=c++11 -x c++" },
  }) do
    it("builds a working program in strict " .. language.name, function()
      local executable = os.tmpname()
      finally(function()
        os.remove(executable)
      end)
      local pipe = assert(io.popen(SCRIPT:format(executable, language.compiler, PROGRAM)))
      local output = pipe:read("*a")
      pipe:close()
      assert.equal("status 0\n", output)
    end)
  end
end)
