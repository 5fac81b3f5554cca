local sieve = require("moonsieve")

local function grounded(field, value, input)
  local rule = { "field", as = field.as, scale = field.scale, order = field.order }
  return sieve.checks.grounded({ rule }).check({ field = value }, input)[1] == nil
end

local function cases(title, field, list)
  describe("grounding of " .. title, function()
    for _, case in ipairs(list) do
      it(case[1], function()
        for _, value in ipairs(case[2]) do
          assert.is_true(grounded(field, value, case[1]), tostring(value))
        end
        for _, value in ipairs(case[3]) do
          assert.is_false(grounded(field, value, case[1]), tostring(value))
        end
      end)
    end
  end)
end

-- The input, values that it holds, and values that it does not.
cases("cents", { scale = 100 }, {
  { "Gesamt: 1.234,50 EUR", { 123450 }, { 1234, 123400, 23450, 12345, 1234500, 5000, 100, -123450 } },
  { "Total $1,234.50.", { 123450 }, { 123400, 23450, 50 } },
  { "1 234,50 €", { 123450 }, { 23450, 100 } },
  { "1\226\128\175234\194\160567,89", { 123456789 }, { 56789 } },
  { "CHF 1'234.50 or 1’000.–", { 123450, 100000 }, { 23450 } },
  { "₹1,23,456.00", { 12345600 }, { 45600 } },
  { "USD19.99, due", { 1999 }, { 1900, 99, 9900 } },
  { "total 1,234", { 123400 }, { 23400, 100 } },
  { "only $.99", { 99 }, { 9900 } },
  { "credit: -$12.00", { -1200 }, { 1200 } },
  { "Total - 12.00 and (5.00)", { 1200, 500, -500 }, { -1200 } },
  { "INV-4711 of 2027-03-15 450.00", { 45000 }, { 471100, 202700, 300, 1500, 1545000 } },
  { "on 15.03.2027 or 3/15/2027 at 10:30", {}, { 1503, 202700, 300, 1000, 3000 } },
  { "qty 2   100.00\n3\n200.00", { 10000, 20000, 200 }, { 210000, 320000 } },
  { "合計１２，３４５円", { 1234500 }, { 34500 } },
  { "0,00", { 0 }, { 1 } },
  { "12,34,5.6", {}, { 1234560, 560, 1200 } },
})

cases("numbers", {}, {
  { "0.1 and 1e5, 100000", { 0.1, 100000 }, { 10, 0.11 } },
  { "9007199254740993", { (sieve.json.decode("9007199254740993")) }, { 9007199254740992 } },
})

cases("numbers in columns of spaces", {}, {
  { "Widget 3 100.00", { 3, 100 }, { 3100 } },
  { "Widget 3 100 300.00", { 3, 100, 300 }, { 3100, 100300, 3100300 } },
  { "Widget    12 450.00 EUR", { 12, 450 }, { 12450 } },
  { "Widget 3 100,00\nSumme 1.234,50", { 3, 100, 1234.5 }, { 3100 } },
  { "Widget 3 100,00\nSumme 1234,50", { 3, 100 }, { 3100 } },
  { "Widget 3 100\nTotal 300.00", { 3, 100 }, { 3100 } },
  { "Widget 3 100\194\160200,00", { 3, 100200 }, { 3100, 3100200, 200 } },
  { "Vis 3 100,00 300,00\nTotal 1 234,50", { 3, 100, 300, 1234.5 }, { 100300 } },
  { "Vis 2 100 200,00 5,00\nTotal 1 000,00", { 2, 100200, 1000 }, { 0 } },
  { "Item A1 100,00", { 100 }, { 1100 } },
})

cases("numbers with spaces between groups", {}, {
  { "Total 1 234 567,89 EUR", { 1234567.89 }, { 1, 234, 567.89, 234567.89 } },
  { "Total: 1 234.50, qty: 3 100.00", { 1234.5, 3, 100 }, { 1234 } },
  { "CHF 1 234.50", { 1234.5 }, { 234.5 } },
  { "Total 1\194\160234.50", { 1234.5 }, { 1, 234.5 } },
  { "Rent 12 050.00, fee 1 234.50", { 12050, 1234.5 }, { 12, 50, 234.5 } },
  { "Widget   2   1 234.50", { 2, 1234.5 }, { 21234.5 } },
  { "about 12 500 people", { 12500 }, { 125 } },
  { "-1 234,50", { -1234.5 }, { 1234.5 } },
})

cases("numbers in columns of commas", {}, {
  { "Widget,3,100.00", { 3, 100 }, { 3100, 3.1 } },
  { "3,100.00,Widget", { 3, 100 }, { 3100 } },
  { "Widget,3,100", { 3, 100 }, { 3100, 3.1 } },
  { "Widget,12,5.50,66.00", { 12, 5.5, 66 }, { 12.5, 50.66 } },
  { "Widget,-3,100.00,-2", { -3, 100, -2 }, { 3, -3100, -100 } },
  { "qty,price\n3,100.00\n12,250.50\n", { 3, 100, 12, 250.5 }, { 3100, 12250.5 } },
  { "3,100.00\n4,5.25", { 3, 100, 4, 5.25 }, { 3100 } },
  { "2027-03-15,3,100.00", { 3, 100 }, { 3100, 15, 2027 } },
  { "100.00,2027-03-15,x", { 100 }, { 2027, 15 } },
  { 'item,qty,price\n"Bolt, long",3,"1,234.50"', { 3, 1234.5 }, { 1, 234.5 } },
  { "item,total\nRent,1,200.00", { 1200 }, { 200 } },
  { "item;qty;price\nSchraube;3;1,50\nMutter;4;2,25", { 3, 1.5, 2.25 }, { 1, 50, 25 } },
  { "sizes 3,4,5 and [100,200]", { 3, 4, 5, 100, 200 }, { 345, 100200, 100.2 } },
  { '{"counts":[3,100],"note":"1,250.00"}', { 3, 100, 1250 }, { 3100, 3.1, 250 } },
})

cases("numbers with commas between groups", {}, {
  { "Total 3,100.00, thanks", { 3100 }, { 3, 100 } },
  { 'He paid "3,100," she said', { 3100 }, { 3, 100 } },
  { "Paid,$1,234.50", { 1234.5 }, { 234.5 } },
  { "合计，1,234元，谢谢", { 1234 }, { 1, 234 } },
})

cases("a separator before three digits", {}, {
  { "$1,234", { 1234 }, { 1.234 } },
  { "USD 1,234 for 2,5 kg", { 1234, 2.5 }, { 1.234 } },
  { "1.234 €", { 1234 }, { 1.234 } },
  { "1,234 units", { 1234, 1.234 }, { 1, 234 } },
  { "1,234 units at 12.50 each, 2.125 kg", { 1234, 2.125 }, { 1.234, 2125 } },
  { "1.234 Stück zu 12,50, je 2,125 kg", { 1234, 2.125 }, { 1.234, 2125 } },
  { "Summe 1.234.567, Faktor 1,125", { 1.125 }, { 1125 } },
  { "Um 10.30 Uhr: 1.234 Stück, 99,90 €", { 1234 }, { 1.234 } },
  { "3.1 Menge\nam 5.3. kamen 1.234 Stück, v2.0", { 1234, 1.234 }, {} },
  { "12.50 or 12,50 for 1,234", { 1234, 1.234 }, {} },
  { "0.125 and 0,250", { 0.125, 0.25 }, { 125, 250 } },
})

cases("numbers beside other characters", {}, {
  { "100² and 3½ and 7①", { 100, 3, 7 }, { 1002, 31, 71 } },
  { "١٢٫٥ and १२३", { 12.5, 123 }, { 125 } },
  { "10-20 and 5.00-\n7.00", { 10, 20, -5, 7 }, { -20, -7 } },
  { "\255 42 \192", { 42 }, { 4 } },
})

cases("dates in the order that the input shows", {}, {
  { "issued 25/3/2027, due 4/5/2027", { "2027-03-25", "2027-05-04" }, { "2027-04-05" } },
  { "issued 3/25/2027, due 4/5/2027", { "2027-03-25", "2027-04-05" }, { "2027-05-04" } },
  { "issued 25.03.2027, due 4/5/27", { "2027-05-04" }, { "2027-04-05" } },
  { "issued 3.25.2027, due 4.5.2027", { "2027-03-25", "2027-04-05" }, { "2027-05-04" } },
  { "Date (MM/DD/YYYY): 4/5/2027", { "2027-04-05" }, { "2027-05-04" } },
  { "25/3/2027, 3/25/2027 and 4/5/2027", { "2027-04-05", "2027-05-04" }, {} },
  { "version 1.13.10, part 12-25-10-4, due 4/5/2027", { "2027-04-05", "2027-05-04" }, {} },
})

cases("dates", {}, {
  { "5 Sep-\ntember 2027, 5. 3. 2026, 1º de março de 2025", { "2027-09-05", "2026-03-05", "2025-03-01" }, {} },
  { "5 March 10:30", {}, { "2010-03-05" } },
  { "due 5.3.2027", { "2027-03-05" }, { "2027-05-03", "2027-03-15" } },
  { "due 15.3.2027", { "2027-03-15" }, { "2027-03-05" } },
  { "3/5/27", { "2027-03-05", "2027-05-03" }, { "1927-03-05" } },
  { "March 5th, 2027 and 1st of Feb. 2026", { "2027-03-05", "2026-02-01" }, { "2026-03-05" } },
  { "5. MÄRZ 2027, 7 de enero de 2026, 08-Dec-25", { "2027-03-05", "2026-01-07", "2025-12-08" }, {} },
  { "2027年3月5日, 2026-01-02T10:00", { "2027-03-05", "2026-01-02" }, { "2026-02-01" } },
  { "12027-03-05 and 2027-03-051", {}, { "2027-03-05" } },
})

cases("dates in one order", { order = "mdy" }, { { "3/5/2027", { "2027-03-05" }, { "2027-05-03" } } })

cases("text", {}, {
  { "From ACME\n  Corp., Berlin", { "Acme Corp", "acme corp.", "Berlin" }, { "Acme Co", "Acme Inc", "", " " } },
  { "No. INV-2027-100.", { "INV-2027-100" }, { "INV-2027-10", "INV-2027", "100", "2027" } },
  {
    "MÜLLER STRASSE, ООО Ромашка",
    { "Müller Straße", "ооо ромашка" },
    { "ller", "M", "машка" },
  },
  { "发票来自华为公司", { "华为" }, { "小米" } },
  { [[{"Berlin": "From\nM\u00fcller"}]], { "Müller", "From Müller", "Berlin" }, { "Muller" } },
  { "a+b (50%) 1.25", { "a+b", "(50%)" }, { "a.b", "25" } },
})

cases("text from a PDF", {}, {
  { "The Sup-\nplier shall", { "The Supplier shall", "Supplier", "Sup-\nplier", "Sup- plier" }, { "Suppliers" } },
  { "a well-\r\n  known fact", { "a well-known fact", "known" }, { "a well known fact" } },
  { "re-sign the form", { "re-sign" }, { "resign" } },
  { "resign now", { "resign" }, { "re-sign", "sign" } },
  { "Sup\194\173plier and Cus\194\173\ntomer", { "Supplier and Customer" }, { "plier", "tomer" } },
  { "the ﬁnal oﬃce", { "the final office", "ﬁnal" }, { "inal" } },
  { "No. INV-\n2027", { "INV-2027" }, { "INV2027", "2027" } },
  { "grade A- and B", { "A-", "grade A- and B" }, { "B-" } },
  { "\239\187\191Ac\226\128\141me™ Corp¹", { "Acme", "Corp" }, { "Acmetm" } },
  { "株式\n会社 東京", { "株式会社", "会社 東京" }, { "会社東京" } },
})

cases("text in any script", {}, {
  { "Cafe\204\129 Vie\204\130\204\163t", { "CAFÉ", "Việt" }, { "Cafe", "Viet" } },
  {
    "ĐÀ NẴNG, ΟΔΌΣ, ՀԱՅԱՍՏԱՆ, ȘTEFAN",
    { "đà nẵng", "οδός", "հայաստան", "ștefan" },
    { "ng" },
  },
  { "ＡＣＭＥ ｶﾞｽ", { "acme", "ガス" }, { "カ" } },
  { "서울에서", { "서울" }, { "서우" } },
})

cases("codes in columns", {}, { { "sku,qty\nA1,100\nB2,3", { "A1", "100", "B2" }, { "A", "A11" } } })

describe("a grounding source", function()
  local function find_texts(input, value, field)
    local source = assert(require("moonsieve.policy.checks.grounding.source").new(input))
    local spans, texts = assert(source:find_spans({ decimal_places = 0, as = field }, value)), {}
    for index = 1, #spans, 2 do
      texts[#texts + 1] = input:sub(spans[index], spans[index + 1])
    end
    return texts
  end

  for _, case in ipairs({
    { "ÄÖ ﬁ  The SUP-\nPLIER, supplier", "supplier", { "SUP-\nPLIER", "supplier" } },
    { "İ Straße Cafe\204\129.", "strasse café", { "Straße Cafe\204\129" } },
    { "发票：华为公司", "华为", { "华为" } },
    { "€€ １，２３４.50 and -$1,234.50, 1234.5", 1234.5, { "１，２３４.50", "1234.5" } },
    { "ß -$1,234.50", -1234.5, { "-$1,234.50" } },
    { "fällig 5. MÄRZ 2027 oder 2027年3月5日", "2027-03-05", { "5. MÄRZ 2027", "2027年3月5日" } },
    { [[{"a\n": "\ud83d\ude00 M\u00fcller\t", "n": 1e2}]], "müller", { [[M\u00fcller]] } },
    { [[{"a\n": "\u00fc", "n": 1e2}]], 100, { "1e2" } },
  }) do
    it("gives the source bytes of " .. tostring(case[2]), function()
      assert.same(case[3], find_texts(case[1], case[2]))
    end)
  end

  it("finds the same phrases as a plain search, in order", function()
    math.randomseed(14)
    local words = {}
    for index = 1, 3000 do
      words[index] = ({ "a", "ab", "abc", "b", "ba" })[math.random(5)]
    end
    local input = " " .. table.concat(words, " ") .. " "
    local source = assert(require("moonsieve.policy.checks.grounding.source").new(input))
    for _ = 1, 200 do
      local first, expected = math.random(#words - 6), {}
      local phrase = table.concat(words, " ", first, first + math.random(0, 5)) .. (first % 3 == 0 and " b" or "")
      local position = input:find(" " .. phrase .. " ", 1, true)
      while position do
        expected[#expected + 1], expected[#expected + 2] = position + 1, position + #phrase
        position = input:find(" " .. phrase .. " ", position + 1, true)
      end
      assert.same(expected, (source:find_spans({ decimal_places = 0 }, phrase)))
    end
  end)
end)

describe("grounding", function()
  it("compares the model's digits, not its double", function()
    local policy = sieve.policy({ model = "openai/m", schema = "{}", checks = { sieve.checks.grounded({ "total" }) } })
    assert.truthy(policy:judge('{"total":98765432109876.01}', { input = "Total 98,765,432,109,876.01" }))
    assert.is_nil((policy:judge('{"total":98765432109876.01}', { input = "Total 98,765,432,109,876.02" })))
  end)

  it("does not match across two strings of a table", function()
    assert.is_false(grounded({}, "Acme Corp", { "Acme", "Corp" }))
  end)

  it("fails with a limit where the search would not be linear", function()
    local issues, err = sieve.checks.grounded({ "text" }).check({ text = ("a "):rep(5000) }, ("a "):rep(50000))
    assert.same({ nil, "limit" }, { issues, err.kind })
  end)

  it("walks lists, skips what is not there, and searches a table's contents", function()
    local check = sieve.checks.grounded({ "lines.*.sku", "/lines/*/count", "note" }).check
    local value = { lines = { { sku = "A1", count = 12.5 }, { sku = "B2", count = sieve.null } } }
    local issues = check(value, { body = "A1 and C3", nested = { 12.5 } })
    assert.same({ 1, "/lines/1/sku", "grounded" }, { #issues, issues[1].path, issues[1].code })
  end)

  it("copes with long runs of digits and marks", function()
    for _, unit in ipairs({ "1", "1,", "1 111 ", "a", "1-", " " }) do
      for _, value in ipairs({ 7, "2027-03-05", "b" }) do
        assert.is_false(grounded({}, value, unit:rep(100000)))
      end
    end
  end)
end)
