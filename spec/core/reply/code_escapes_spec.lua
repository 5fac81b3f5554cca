local reply_assertions = require("spec.support.reply_assertions")
local string_assertions = require("spec.support.string_assertions")
local assert_backslashes_kept, assert_refused =
  string_assertions.assert_backslashes_kept, string_assertions.assert_refused

describe("an escaped apostrophe", function()
  it("keeps its backslash in a literal of quoted code", function()
    assert_backslashes_kept({
      [[case '\'': return QUOTE;]],
      [[print('don\'t')]],
      [[const name = 'O\'Hara';]],
      [[WHERE name = 'D\'Arcy']],
      [[printf 'that'\''s all']],
      [[alias x='echo '\''hi'\''']],
      [[Write `'can\'t'` there.]],
      [[It maps '\'' to 8.]],
      [[let quotes = ['"', '\''];]],
      "if c == '\\'' {\n  depth++\n}",
    })
  end)

  it("loses its backslash in prose, and where every apostrophe has one", function()
    string_assertions.assert_decoded_as({
      { [[We\'re at Ann\'s.]], "We're at Ann's." },
      { [[l\'été d\'Anna]], "l'été d'Anna" },
      { [[the dogs\' bowls (two)]], "the dogs' bowls (two)" },
      { [[She said \'no\' and didn\'t stay]], "She said 'no' and didn't stay" },
      { [[Ann's cat isn\'t Bob's]], "Ann's cat isn't Bob's" },
      { [[the '90s weren\'t bad]], "the '90s weren't bad" },
      { [[He said \"I can\'t\" twice]], [[He said "I can't" twice]] },
      { [[Tom\'s age = 5]], "Tom's age = 5" },
      { [[print(\'hi\');]], "print('hi');" },
    })
  end)

  it("loses its backslash in a single-quoted string", function()
    reply_assertions.assert_cases(
      reply_assertions.build_object("a:string"),
      { { [[{'a': 'x = \'y\';'}]], [[{"a": "x = 'y';"}]] } }
    )
  end)

  it("is refused where code would keep the backslash and prose would lose it", function()
    assert_refused({
      [[puts 'it\'s']],
      [[echo it\'s]],
      [[tr -d \']],
      [[s.replace(/\'/g, x);]],
      [[x = \"it\'s\"]],
      [[Run `echo it\'s` now]],
    })
  end)

  it("is refused beside another escape that may belong to the code", function()
    assert_refused({ [[c == '\'' || c == '\n']], [[c == '\'' || c == '\\']] })
  end)
end)

describe("an escaped underscore", function()
  it("is refused in quoted code", function()
    assert_refused({ [[Match `a\_b` only]], [[pattern = 'a\_b']], [[WHERE id LIKE 'a\_%']] })
  end)
end)

describe("another language's escape", function()
  it("is refused in a literal of quoted code", function()
    assert_refused({ [[c = '\xab']], [[let c = '\u{D7FF}';]] })
  end)
end)

describe("a pattern beside escaped quotes", function()
  it("keeps its backslashes", function()
    assert_backslashes_kept({
      [[grep -r "todo\|fixme" src]],
      [[grep -E "^\d{3}-\w+" ids.csv]],
      [[grep "\bword\b\s" notes]],
      [[sed "s/\(a*\)b/\1/" in.txt]],
      [[rg "example\.org" .]],
      [[awk -F"\|" '{print $1}']],
      [[find . -name "*.o" -exec rm {} \;]],
      [[re.split(r"\s*,\s*", line)]],
      [[Pattern.compile("\d+\.\d+")]],
      [[href="([^"]+)"\s*>]],
      [[^"\w+"$]],
      [[Select-String -Pattern "\d+ errors"]],
      'import re\nm = re.match(r"\\w+", s)\nprint(m)',
    })
  end)

  it("is refused where a backslash has two readings", function()
    assert_refused({
      [[cd \"D:\Work\new\"]],
      [[grep -P \"\d+\t\" log]],
      [[grep \"\\d\s\" log]],
      [[He wrote \"done\" \(twice\)\.]],
      [[The \"fee\" is \$5]],
      [[A \"bold\" \*claim\*]],
    })
  end)
end)
