local compact_assertions = require("spec.support.compact_assertions")
local json = require("moonsieve.json")
local sieve = require("moonsieve")

local DISH = compact_assertions.build_record("price:n dish:s")
local LAYOUTS = { toon = "price: 9\ndish: %s", pairs = "price:9|dish:%s", rows = "9|%s" }

local REMARKS = {
  "Flan. Hope that helps!",
  "Flan. Enjoy your meal!",
  "Lentil soup. It is the cheapest one on the menu.",
  "Slow roasted pork belly with apple. Enjoy!",
  "Schnitzel. Guten Appetit!",
  "Quiche lorraine. Bon appétit !",
  "Paella. ¡Que aproveche!",
  "Paella, espero que te sirva",
  "Feijoada. Qualquer dúvida, é só falar",
  "Борщ. Приятного аппетита!",
  "麻婆豆腐。希望对你有帮助！",
  "寿司。ご参考までに",
  "बिरयानी। आशा है यह मदद करेगा",
  "كبسة. أتمنى أن يفيدك ذلك",
  "Bigos. Smacznego!",
  "Tiramisu — a good choice for dessert",
  "Flan! Anything more I can do?",
  "Pho. Chúc ngon miệng",
  "Flan. Let me know if you want wine with it.",
  "Ramen. Hope you like it",
  "Tacos. Anything else?",
  "Gulasch. Ich hoffe, das hilft",
  "Risotto. Buon appetito!",
  "Ratatouille – j'espère que cela vous aide",
  "김치찌개. 맛있게 드세요!",
  "北京烤鸭，祝您用餐愉快！",
  "天ぷら、いかがでしょうか",
  "Flan (hope that helps)",
  "Flan :)",
  "Flan 😊",
  "Flan; tell me if you prefer cake",
  "Flan -- my best guess",
  "Flan, I think",
  "Flan [end of answer]",
  "Pie. Thanks",
}

local NAMES = {
  "St. Louis ribs",
  "Dr. Pepper float",
  "Mac and cheese (large)",
  "Fish and chips",
  "Chicken No. 5",
  "Crème brûlée",
  "麻婆豆腐",
  "Soup - large",
  "Mrs. Field's cookies",
  "Salt, pepper and lime squid",
  "7.5 oz steak",
  "Coq au vin",
  "Fish & chips",
  "Борщ",
  "寿司",
}

local DIALOGUE = { '"Stay here," said the guide.', '"Who is it?" the boy whispered.', '"Run!" she cried, "now!"' }
local REMARKS_AFTER_QUOTES =
  { '"Stay!" is my translation.', '"Stay," as the guide said.', '"Who?" or "What?"', '"Stay," he said' }

for format, layout in pairs(LAYOUTS) do
  local check = compact_assertions.create_case_runner(format, { describe = describe, it = it, assert = assert })

  local function build_cases(texts, is_accepted)
    local cases = {}
    for index, text in ipairs(texts) do
      cases[index] = { layout:format(text), is_accepted and json.encode({ price = 9, dish = text }) or nil }
    end
    return cases
  end

  check("a closing remark in the last cell", DISH, build_cases(REMARKS, false))
  check("punctuation in a name", DISH, build_cases(NAMES, true))
  check("dialogue that starts with a quotation", DISH, build_cases(DIALOGUE, true))
  check("a remark after a quoted cell", DISH, build_cases(REMARKS_AFTER_QUOTES, false))

  describe(format .. ": the writer", function()
    it("quotes text that would read as a closing remark", function()
      local schema = assert(sieve.schema(DISH))
      for _, text in ipairs(REMARKS) do
        local written =
          sieve.convert(json.encode({ price = 9, dish = text }), { from = "json", to = format, schema = schema })
        assert.equal(text, assert(schema:parse(written, { format = format, finish = "stop" })).dish)
      end
    end)
  end)
end

local check_pairs = compact_assertions.create_case_runner("pairs", { describe = describe, it = it, assert = assert })
local check_rows = compact_assertions.create_case_runner("rows", { describe = describe, it = it, assert = assert })

check_pairs("sentences in a field that is named for them", compact_assertions.build_record("id:i summary:s"), {
  { "id:1|summary:Login fails. Reset fails too.", '{"id":1,"summary":"Login fails. Reset fails too."}' },
  { "id:1|summary:Login fails. Hope this helps!" },
})

check_rows(
  "sentences in a column that has others",
  compact_assertions.build_list(compact_assertions.build_record("id:i fix:s")),
  {
    { "1|Restart it.\n2|Log out. Log in.", '[{"id":1,"fix":"Restart it."},{"id":2,"fix":"Log out. Log in."}]' },
    { "1|Restart\n2|Logout. Good luck" },
  }
)
