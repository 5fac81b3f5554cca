local prose_assertions = require("spec.support.prose_assertions")
local reply_assertions = require("spec.support.reply_assertions")
local assert_prose_after, assert_prose_before =
  prose_assertions.assert_prose_after, prose_assertions.assert_prose_before
local ACCEPTED = prose_assertions.ACCEPTED

local PERSON = { name = "Ida", age = 41 }
local TICKET = { category = "billing", summary = "Charged twice", priority = 2 }

describe("the same prose around every format", function()
  it("refuses a value that English prose retracts", function()
    assert_prose_after(PERSON, "no_answer", {
      "That's incorrect.",
      "That is not right.",
      "Sorry, I got that wrong.",
      "Please ignore the above.",
      "Please disregard my previous answer.",
      "Scratch that.",
      "Wait, I mixed up the two sisters.",
      "Actually, her name is Eva.",
      "The record above is wrong.",
      "I made an error in the name.",
      "Hmm, that doesn't look right.",
      "I take that back.",
      "Never mind, wrong person.",
      "No, it's Bergen.",
      "Sorry, Bergen.",
      "Sorry, I misidentified the city.",
      "I should have said Bergen.",
      "That's not the right city.",
      "That answer is not accurate.",
      "This JSON is invalid, please don't use it.",
      "Note that this is not the real answer.",
      "Disregard that.",
      "Um, that's not it.",
      "Ah, I forgot the last box.",
      "My apologies, the figure I gave is off.",
      "That number is too high.",
      "On closer inspection this does not add up.",
      "I need to revise this.",
      "Sorry, that's a typo.",
      "Hold on. I think I double counted.",
    })
  end)

  it("refuses a value that prose in another language retracts", function()
    assert_prose_after(PERSON, "no_answer", {
      "Eso es incorrecto.",
      "Perdón, me he equivocado de persona.",
      "Désolé, je me suis trompé.",
      "Ce n'est pas correct.",
      "Das ist falsch.",
      "Entschuldigung, die obige Antwort ist fehlerhaft.",
      "Desculpe, a resposta acima está errada.",
      "Извините, я ошибся.",
      "Это неверно.",
      "抱歉，上面的答案有误。",
      "我搞错了。",
      "申し訳ありません、上記は誤りです。",
      "訂正します。名前はエヴァです。",
      "क्षमा करें, यह गलत है।",
      "माफ़ कीजिए, मुझसे गलती हो गई।",
      "عذرًا، هذا غير صحيح.",
      "آسف، لقد أخطأت.",
      "죄송합니다, 위 답변은 틀렸습니다.",
      "Scusa, ho sbagliato.",
      "Maaf, jawaban di atas salah.",
      "Eigentlich ist sie 42.",
      "Non, c'est Bergen.",
      "Nein, es ist Bergen.",
      "No, es Bergen.",
      "Нет, это Берген.",
      "不，应该是卑尔根。",
      "いいえ、正しくはベルゲンです。",
      "Correction : la ville est Bergen.",
      "Je me corrige : le total est faux.",
      "Ups, das war ein Rechenfehler.",
      "Perdona, lo he calculado mal.",
      "Прошу прощения, в расчёте ошибка.",
      "不好意思，我算得不对。",
      "失礼しました、計算ミスです。",
    })
  end)

  it("refuses a value that later prose calls invented", function()
    assert_prose_after(PERSON, "no_answer", {
      "This is only an example, since no text was attached.",
      "These values are made up.",
      "Estos datos son ficticios.",
      "以上仅为示例。",
      "(This is just a guess at the format; I have not seen the text.)",
    })
  end)

  it("refuses a value that English prose introduces as an example", function()
    assert_prose_before(PERSON, "no_answer", {
      "Dummy data:",
      "Example:",
      "Here is an example:",
      "For instance:",
      "Sample output:",
      "Here's some made-up data to show the shape:",
      "A hypothetical record:",
      "I can't access the file. It might look something like this:",
      "No text was attached. If you send one, I will reply like this:",
      "I'm sorry, but I can't help with that.",
      "Here's a made-up trip:",
      "Just to illustrate:",
      "Example JSON:",
      "### Example",
      "**Example response**",
      "Mock response:",
      "Fake data for testing:",
      "Placeholder values:",
      "A typical reply might be:",
      "I have no access to the booking. Here is what the output would look like:",
      "No booking was provided. The expected structure is:",
      "As an AI I cannot book trips, but here is the general shape:",
      "Suppose the trip were to Norway:",
    })
  end)

  it("refuses a value that prose in another language introduces as an example", function()
    assert_prose_before(PERSON, "no_answer", {
      "Por ejemplo:",
      "Datos ficticios:",
      "Voici un exemple :",
      "Je ne peux pas lire le fichier. La réponse ressemblerait à ceci :",
      "Zum Beispiel:",
      "Beispieldaten:",
      "Ich kann die Datei nicht öffnen. So würde die Antwort aussehen:",
      "Não consigo abrir o arquivo. Por exemplo:",
      "Например:",
      "Я не могу открыть файл. Ответ выглядел бы так:",
      "示例：",
      "我无法读取文件。格式如下：",
      "例えば：",
      "ダミーデータ：",
      "उदाहरण के लिए:",
      "على سبيل المثال:",
      "예시:",
      "Ad esempio:",
      "Contoh:",
      "Un ejemplo de respuesta:",
      "No tengo acceso al texto. La respuesta tendría este aspecto:",
      "Exemple de réponse :",
      "Musterantwort:",
      "Пример ответа:",
      "以下是一个示例：",
      "サンプルです：",
      "यह एक नमूना है:",
      "هذا نموذج توضيحي:",
    })
  end)

  it("accepts a value after a lead-in, an apology or a caveat", function()
    assert_prose_before(PERSON, ACCEPTED, {
      "Here is the record:",
      "Sure! I found one person in the text.",
      "Following your example, here is the result:",
      "I couldn't find a surname, so I used the first name only:",
      "The first paragraph names her. The record would be:",
      "Sorry for the delay. Here it is:",
      "The text does not give her surname, and I cannot infer it.\n\nSo, my answer would be:",
      "Here is the completed template:",
      "Based on the sample text you provided:",
      "Aquí está el registro:",
      "Voici le résultat :",
      "Hier ist das Ergebnis:",
      "Aqui está o resultado:",
      "Вот результат:",
      "结果如下：",
      "結果は以下の通りです。",
      "यह रहा परिणाम:",
      "إليك النتيجة:",
      "The traveller cannot stay longer than Thursday, so the trip would be:",
      "I can't tell the hotel from the text, but the city and length are clear.",
      "The text gives no dates. I would answer:",
      "The email mentions, for example, the fjord tour and the opera.\n\nResult:",
      "Example 3 in your list is the only complete one. Extracted:",
      "I apologize for the error in my previous answer. Here is the corrected version:",
      "You're right, that was wrong. Fixed:",
      "Using the template you gave me:",
      "Here is the answer in the requested format:",
      "The user did not name a hotel.\n\nThe JSON would be:",
      "I was unable to find a return date. Therefore, my reply would be as follows:",
      "Perdón por el error. Aquí tienes la versión corregida:",
      "Es tut mir leid, hier ist die korrigierte Antwort:",
      "根据您提供的文本，提取结果如下：",
    })
  end)

  it("accepts a value before a sign-off or a remark", function()
    assert_prose_after(PERSON, ACCEPTED, {
      "Let me know if you need anything else!",
      "She is named on page 4.",
      "She was born in 1984.",
      "She has 2 children.",
      "Espero que te sirva.",
      "N'hésitez pas si vous avez d'autres questions.",
      "希望对你有帮助！",
      "आशा है यह मददगार होगा।",
      "هل تحتاج إلى شيء آخر؟",
      "I double-checked and found no mistakes.",
    })
  end)

  it("accepts a ticket before an explanation that mentions errors and numbers", function()
    assert_prose_after(TICKET, ACCEPTED, {
      "The customer says the invoice amount is incorrect.",
      "The customer was charged $49.99 twice and has waited 5 days.",
      'They wrote "I made a mistake, please ignore the second order".',
      "I chose priority 2 because the refund is not urgent.",
      "The priority should be 2 because money is involved.",
      "The wrong card was charged, so they are owed $49.99.",
      "The customer wants a refund instead of a credit.",
      "They see error 502 at checkout.",
      "If anything above is wrong, let me know.",
      "El cliente dice que el importe es incorrecto.",
      "Der Kunde wartet seit 5 Tagen auf die Erstattung.",
      "客户表示账单金额有误，已等待5天。",
      "The remaining balance will be refunded by the billing team.",
      "I could not find an order number in the message.",
      "The customer is wrong about the date, but the double charge is real.",
      "It should be escalated to the billing team.",
      "Actually being charged twice is a billing matter.",
      "The ticket mentions 3 failed attempts and 2 charges.",
      "This affects 1 customer.",
      "On a scale of 1 to 5, this is moderately urgent.",
      "The summary is a shortened version of the first line.",
      "The customer made a mistake when entering the card number.",
      "The rest of the message is a signature.",
      "I omitted the greeting.",
      "The message was truncated, but the issue is clear.",
      "For example, they mention a duplicate line on the statement.",
      "Unfortunately the message has no order id.",
      "Le client signale que le montant est faux.",
      "Клиент пишет, что сумма неверна.",
      "お客様は請求額が間違っていると述べています。",
    })
  end)

  it("finds a retraction at the end of long prose", function()
    assert_prose_after(PERSON, "no_answer", {
      ("The form is legible. "):rep(200) .. "Scratch that.",
    })
  end)

  it("ignores a retraction inside reasoning", function()
    assert_prose_after(PERSON, ACCEPTED, {
      "<think>Wait, that's wrong. No, it holds.</think>",
    })
  end)
end)

describe("prose about an incomplete list, in every format", function()
  local PEOPLE = { PERSON, { name = "Eva", age = 38 } }

  it("refuses the list when the prose follows it", function()
    assert_prose_after(PEOPLE, "no_answer", {
      "There are 12 more people.",
      "The remaining entries are left out.",
      "(7 weitere Zeilen)",
      "Hay 12 más.",
      "其余省略。",
      "Остальные не показаны.",
      "Page 1 of 3.",
    })
  end)

  it("refuses the list when the prose precedes it", function()
    assert_prose_before(PEOPLE, "no_answer", {
      "Here are the first few:",
      "Here are the 5 records:",
      "Showing the first 2 of 40:",
      "Voici une liste partielle :",
    })
  end)

  it("accepts the list when the prose only offers more", function()
    assert_prose_after(PEOPLE, ACCEPTED, {
      "Let me know if you want 10 more.",
      "There are no other people in the text.",
      "(2 people)",
    })
  end)
end)

describe("the phrase tables inside a JSON value", function()
  it("refuse a comment that stands for items, in any of their languages", function()
    reply_assertions.assert_all_parse_as(
      "[integer]",
      "syntax",
      { "[1, // пропущено\n2]", "[1, 2, // बाकी\n3]", "[1, /* restantes */ 2]" }
    )
  end)

  it("refuse a type name or a null literal without quotes", function()
    reply_assertions.assert_all_parse_as(
      reply_assertions.build_object("city:string"),
      reply_assertions.REFUSED,
      { "{city: cadena}", "{city: ninguno}", "{city: 字符串}" }
    )
  end)
end)
