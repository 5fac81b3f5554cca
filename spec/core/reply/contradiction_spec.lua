local prose_assertions = require("spec.support.prose_assertions")
local assert_prose_after = prose_assertions.assert_prose_after
local ACCEPTED, REFUSED = prose_assertions.ACCEPTED, prose_assertions.REFUSED

local TOTAL = { total = 48 }
local INVOICE = { vendor = "Acme", currency = "EUR", total = 120.5 }

describe("prose after a value that is one number", function()
  it("contradicts it by ending on another number", function()
    assert_prose_after(TOTAL, REFUSED, {
      "On reflection the sum comes to 50.",
      "Six rows of nine make 54.",
      "6 x 9 = 54",
      "48 + 6 = 54",
      "That gives 48 per box, so both boxes hold 96.",
      "It should be 54 rather than 48.",
      "The total is 54, not 48.",
      "The right figure is **54**. Let me know if you need anything else!",
      "The answer is $\\boxed{54}$.",
      "So she needs 54 tiles for the floor.",
      "Recounting gives 54 (see page 3).",
      "Steps:\n1. Count the rows: 6\n2. Multiply by 9\n3. The result is 54",
      "The correct answer is 54. The JSON shows 48.",
      "I wrote 48 but it is really 54.",
      "Looking again, one crate was counted twice, which leaves 36.",
      "Each of the 4 shelves holds 15 books, for 60 in all.",
      "Total: 45",
      "**Final answer:** 45",
      "Adding the tax brings it to $52.80.",
      "Including the deposit, she pays 58.",
      "With the discount, the price is $43.",
      "She keeps 50% of them, i.e. 24.",
      "There are 12 in each row and 5 rows, giving 60 seats.",
      "The row total is 45.",
      "The order comes to 45.",
      "It is closer to 47.5.",
      "The walk lasts 3 hours.",
      "He has no more than 2 left.",
      "That leaves 0.",
      "The balance is -48.",
      "Shouldn't it be 45?",
      "In total there are 2000 seats.",
      "Bobby ends up with 2,025 marbles.",
      "It was 45 in May and that is the figure you asked for.",
    })
  end)

  it("contradicts it in any language and script", function()
    assert_prose_after(TOTAL, REFUSED, {
      "Après vérification, le total est de 54.",
      "Nach erneutem Zählen sind es 54 Stück.",
      "Es sind 54, nicht 48.",
      "Revisando la cuenta, son 54 en total.",
      "Na verdade, são 54.",
      "Пересчитав, получаем 54.",
      "重新计算后，总数是54。",
      "应该是54，而不是48。",
      "計算し直すと５４個です。",
      "48ではなく54です。",
      "दोबारा गिनने पर कुल ५४ है।",
      "بعد إعادة الحساب، المجموع هو ٥٤.",
      "다시 계산하면 54입니다.",
      "Tekrar hesaplayınca sonuç 54 oluyor.",
      "Po przeliczeniu wychodzi 54.",
      "Tính lại thì kết quả là 54.",
      "Bij nader inzien is het 1.054,50.",
      "Das ergibt 45 Äpfel.",
      "Il reste donc 45 pommes.",
      "Le quedan 45 manzanas.",
      "Sobram 45 maçãs.",
      "Остаётся 45 яблок.",
      "还剩45个苹果。",
      "残りは45個です。",
      "45 सेब बचते हैं।",
      "يتبقى 45 تفاحة.",
      "Det blir 45 äpplen.",
      "เหลือแอปเปิ้ล 45 ลูก",
      "Μένουν 45 μήλα.",
      "নতুন হিসাবে ৪৫।",
    })
  end)

  it("may confirm it, cite, give a date, state confidence or offer help", function()
    assert_prose_after(TOTAL, ACCEPTED, {
      "Six rows of eight make 48.",
      "6 x 8 = 48, as requested.",
      "See page 12 of the report.",
      "This comes from the 2023 annual report [4].",
      "The count was taken on 14 March 2025.",
      "The count was taken on 2025-03-14 at 09:30.",
      "I am about 90% confident.",
      "Let me know if you want the other 3 warehouses too.",
      "Would you like me to split it into 2 groups?",
      "The total is 48 across all 6 rows.",
      "This is based on invoice #4471.",
      "That is the figure in section 4.2.",
      "The sum of 40 and 8.",
      "The figure is from https://example.com/reports/77.",
      "Rounded to the nearest whole number.",
      "I counted the items in rows 2 to 9.",
      "I used the prices from Q3 2024.",
      "This matches the receipt dated 03/14/2025.",
      "This was last updated on Jan 5.",
      "The receipt was printed at 5 pm.",
      "My confidence is 0.85.",
      "I'd rate my certainty at 8/10.",
      "See Smith et al. (2019) for the method.",
      "Per clause 7(b), returns are excluded.",
      "The figure appears in Table 2 on pages 10-12.",
      "If you need the breakdown for all 6 rows, just ask.",
      "I can break this down by the 3 regions if that helps.",
      "Happy to show the other 2 methods.",
      "So the total is 48, as shown above.",
      "Nothing is wrong with the remaining entries.",
      "Each of the 6 boxes has 8 jars. That makes 48 jars.",
      "The total of 48 does not include the 2 returned items.",
    })
  end)

  it("may do the same in another language", function()
    assert_prose_after(TOTAL, ACCEPTED, {
      "Siehe Seite 12.",
      "Véase la página 12.",
      "详见第12页。",
      "12ページを参照してください。",
      "Данные на 14 марта 2025 года.",
      "Es sind 48 Stück.",
      "总数是48。",
      "数据截至2025年3月14日。",
      "2025年3月14日時点の情報です。",
      "Avec une confiance de 90 %.",
      "置信度为90%。",
      "Si quieres, puedo detallar los 6 grupos.",
      "如需查看其他3个仓库，请告诉我。",
    })
  end)

  it("may write the number in any locale", function()
    assert_prose_after({ total = 1250000.5 }, ACCEPTED, {
      "It is 1,250,000.50.",
      "Es sind 1.250.000,50.",
      "Il y en a 1 250 000,5.",
      "It is 12,50,000.5.",
      "It is about 1.25 million.",
    })
  end)

  it("may state a fraction as a percentage", function()
    assert_prose_after({ share = 0.875 }, ACCEPTED, {
      "That is 87.5%.",
      "That is 7/8.",
      "So it is $\\frac{7}{8}$.",
      "That is about 0.88.",
    })
  end)

  it("contradicts a year with another year", function()
    assert_prose_after({ year = 1969 }, "ambiguous", {
      "It happened in 1968.",
    })
  end)

  it("contradicts a page number with another page", function()
    assert_prose_after({ page = 4 }, "ambiguous", {
      "It is on page 5.",
    })
  end)
end)

describe("prose after a record", function()
  it("contradicts a number with a close one", function()
    assert_prose_after({ name = "Ida", age = 41 }, "ambiguous", {
      "She is 42.",
      "Her age is 44 years.",
      "Sie ist 43 Jahre alt.",
      "她今年45岁。",
    })
  end)

  it("contradicts a field by its name", function()
    assert_prose_after({ city = "Oslo", days = 3 }, "ambiguous", {
      "The trip is 5 days.",
      "The city is Bergen, though.",
      "The city should be Bergen.",
      "It is Bergen, not Oslo.",
      "The correct answer is Bergen.",
    })
  end)

  it("contradicts a total with another sum", function()
    assert_prose_after(INVOICE, "ambiguous", {
      "100 + 30 = 130, which is what they owe.",
      "So they owe 130.",
      "Der Betrag ist 130 €.",
    })
  end)

  it("may explain an invoice with other amounts", function()
    assert_prose_after(INVOICE, ACCEPTED, {
      "The total includes 20% VAT.",
      "Payment is due within 30 days.",
      "The invoice has 3 line items and was issued on March 3, 2025.",
      "Shipping was $5.",
      "The subtotal is 100.50 and the tax is 20.",
      "The total of €120.50 covers 2 licences.",
      "Der Betrag von 120,50 € enthält 19 % MwSt.",
      "The invoice number is INV-2025-0042.",
      "The total should be checked against the original.",
      "The vendor's address on the invoice is wrong, but that does not affect these fields.",
      "This is the amount due after the 10% discount.",
      "The invoice lists 2 items at 60.25 each.",
      "The PO number is 100234.",
      "It is payable by 30 April.",
      "It covers the period from 1 March to 31 March.",
      "The VAT of 20.08 is already included.",
      "The net amount before tax is 100.42.",
      "A late fee of 1.5% per month applies after 30 days.",
      "The currency was inferred from the € sign.",
      "The vendor is Acme, not the courier that delivered it.",
      "La factura vence en 30 días.",
      "請求書の支払期限は30日後です。",
    })
  end)

  it("may end on a number from the record's explanation", function()
    assert_prose_after({ reasoning = "6 rows of 8 make 48", total = 48 }, ACCEPTED, {
      "I counted the 6 rows twice.",
    })
  end)

  it("contradicts the answer with a conclusion from the explanation", function()
    assert_prose_after({ reasoning = "6 rows of 8 make 48", total = 48 }, "ambiguous", {
      "Therefore she needs 6 trays.",
    })
  end)
end)
