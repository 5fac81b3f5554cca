local reply_assertions = require("spec.support.reply_assertions")
local assert_all_parse_as, assert_cases, build_object =
  reply_assertions.assert_all_parse_as, reply_assertions.assert_cases, reply_assertions.build_object
local REFUSED = reply_assertions.REFUSED

local CITY = build_object("city:string", "days:integer")
local ANSWER, DRAFT = '{"city": "Oslo", "days": 3}', '{"city": "Bergen", "days": 2}'

--- In each text, $A is the answer and $D a different valid value.
local function filled(texts)
  local result = {}
  for index, text in ipairs(texts) do
    result[index] = text:gsub("%$([AD])", { A = ANSWER, D = DRAFT })
  end
  return result
end

describe("locating the answer", function()
  it("looks inside fences of any kind", function()
    assert_all_parse_as(
      CITY,
      ANSWER,
      filled({
        "~~~json\n$A\n~~~",
        "````json\n$A\n````",
        "``` json\n$A\n```",
        "```json5\r\n$A\r\n```\r\n",
        "```$A```",
        "```json$A```",
        "`$A`",
        "``json\n$A\n``",
        "'''json\n$A\n'''",
        '"""\n$A\n"""',
        "json\n$A",
        "$A\n```",
        '```json title="out.json"\n$A\n```',
        "```markdown\n```json\n$A\n```\n```",
        "1. The result:\n   ```json\n   $A\n   ```",
        "> ```json\n> $A\n> ```",
        "<pre><code>$A</code></pre>",
        "**$A**",
        "```python\nresult = $A\nprint(result)\n```",
        "```sql\nSELECT * FROM t WHERE a IN ('{', '[');\n```\n```json\n$A\n```",
        "```js\nfunction f(x) { return { ok: x[0], n: g(x) }; }\n```\nOutput:\n```json\n$A\n```",
        '```python\ndef f(d):\n    return {"k": d["x"], "v": [i for i in d]}\n```\n```json\n$A\n```',
        "```ts\ninterface Trip { city: string; days: number }\n```\n```json\n$A\n```",
        "```json\n// the trip\n$A\n```",
        "```json\n```\n```json\n$A\n```",
        "\239\187\191```json\n$A\n```",
      })
    )
  end)

  it("looks past prose in any script", function()
    assert_all_parse_as(
      CITY,
      ANSWER,
      filled({
        "The answer is $A, as you asked.",
        "好的，结果如下：$A。希望有帮助！",
        "Вот результат:\n$A\nГотово.",
        "إليك النتيجة: $A",
        "Voilà « le résultat » : $A",
        '"Oslo" is the city they named, so:\n$A',
        "It's the user's 3rd trip, and they said \"short.\n$A",
        'Here is the JSON for "Oslo": $A',
        "Sure :-) $A :-]",
        "plan_trip($A)",
        "'$A'",
        '"$A"',
        "$A\n\nNote: days must be in [1, 30] and I ignored {extras}.",
        "$A\n\nLet me know if you would like another example.",
        "I couldn't find the dates, so I counted the nights:\n$A",
        "Steps:\n- [x] read\n- [ ] book\n\n$A",
        "See [the guide](https://example.com/a_[b]) and [^1].\n$A\n[^1]: footnote",
        "With x in [0, 1) and y in (2, 5], the set {1, 2, 3} and \\frac{a}{b} give $A",
        "Hello {{name}}, {% if x %} ${total} {0}:\n$A",
        "An opening [ and an opening { are left open here.\n\n$A",
        "A stray } and ] come first.\n$A",
        "[INFO] 12:00 [worker-1] done\n$A",
        "[Analysis] short trip\n$A",
        'The keys are ["city", "days"]:\n$A',
        'Fields {"city", "days"} are filled in below.\n$A',
        'I read row["city"] and row["days"].\n$A',
        '$A\nI set {"days": 3} because they leave on Monday.',
        "I removed the `<think>` tags.\n$A",
      })
    )
  end)

  it("takes nothing from reasoning", function()
    assert_all_parse_as(
      CITY,
      ANSWER,
      filled({
        "<thought>$D</thought>$A",
        "<reasoning>\n$D\n</reasoning>\n<answer>$A</answer>",
        "<THINK>$D</THINK>\n$A",
        '<think type="deep">$D</think>$A',
        "<scratchpad>$D</scratchpad>\n<output>\n$A\n</output>",
        "<analysis>$D</analysis><analysis_result>$A</analysis_result>",
        "<inner_monologue>$D</inner_monologue>$A",
        "<seed:think>$D</seed:think>$A",
        "[THINK]$D[/THINK]$A",
        "[thinking]\n$D\n[/thinking]\n$A",
        "◁think▷$D◁/think▷$A",
        "<思考>$D</思考>$A",
        "<|begin_of_thought|>$D<|end_of_thought|><|begin_of_solution|>$A<|end_of_solution|>",
        "<|START_THINKING|>$D<|END_THINKING|><|START_RESPONSE|>$A<|END_RESPONSE|>",
        "<|channel|>analysis<|message|>$D<|end|><|start|>assistant<|channel|>final<|message|>$A<|return|>",
        "<|channel|>analysis<|message|>$D<|end|><|channel|>commentary to=f <|constrain|>json<|message|>$A",
        "<|channel>thought\n$D<channel|>$A",
        "analysisMaybe $D.assistantfinal$A",
        "Thinking...\n$D\n...done thinking.\n\n$A",
        "Here are my reasoning steps:\n$D\n[BEGIN FINAL RESPONSE]\n$A\n[END FINAL RESPONSE]",
        "```thinking\n$D\n```\n```json\n$A\n```",
        "<thinking>a<reflection>b</reflection>$D</thinking>$A",
        "<think>$D</think>text<think>$D</think>$A",
        "$A\n<reflection>Could be $D, but no.</reflection>",
        '<think>They wrote "</think>" there. $D</think>$A',
        "<think>a</think> hm $D </think>$A",
        "$D\n</reasoning>\n$A",
        "$D no.[/THINK]$A",
        'Start with {"city": "Ber\n</think>\n$A',
        'Start with {"city": "Bergen", </think>$A',
        'Start with ["Ber and so on.\n</think>\n\n$A',
        "```json\n$D\n</think>\n$A",
        '"Bergen, they said.\n</think>\n$A',
        "<example>$D</example>\n$A",
        "<chainOfThought>$D</chainOfThought>$A",
        "<|startofthought|>$D<|endofthought|>$A",
        "<|inner_prefix|>$D<|inner_suffix|>$A",
        "<details>\n<summary>Thinking</summary>\n$D\n</details>\n$A",
        '<details type="reasoning">$D</details>$A',
        "<details><summary>The trip</summary>\n$A\n</details>",
      })
    )
    assert_all_parse_as(
      CITY,
      REFUSED,
      filled({
        "<think>$D</think>",
        "<think>$D</think>I cannot tell.",
        "<notes>Try $D and then",
        "<think>\n$D",
        "<thinking>a<reflection>b</reflection>$D",
        "$D\n</think>",
        "$D</think>Sorry, no.",
        "$A<think>wait, maybe",
        "[THINK]$D",
        "◁think▷$D",
        "<|channel|>analysis<|message|>$D",
        "<|channel|>analysis<|message|>$D<|end|>",
        "<|begin_of_thought|>$D",
        "```thinking\n$D\n```",
        "<scratch_pad>$D</scratch_pad>",
        '<think>They wrote "</think>" there. $D',
        '<think>$D</think>{"city": "Oslo"}',
        '<think>$D</think>{"city": "Oslo", "da',
      }),
      "stop"
    )
  end)

  it("knows the tags of reasoning when they are escaped or in other brackets", function()
    for _, tags in ipairs({
      { "&lt;think&gt;", "&lt;/think&gt;" },
      { "\\u003cthink\\u003e", "\\u003c\\/think\\u003e" },
      { "\\<think\\>", "\\</think\\>" },
      { "＜think＞", "＜/think＞" },
      { "< think >", "</ think >" },
      { "<think\n", "</think>" },
      { "【思考】", "【/思考】" },
      { "【思考】", "\n【答案】" },
      { "<unused94>thought\n", "<unused95>" },
      { "<think>I write </think> when done. ", "</think>" },
    }) do
      assert_all_parse_as(CITY, ANSWER, { tags[1] .. DRAFT .. tags[2] .. ANSWER })
      assert_all_parse_as(CITY, REFUSED, { tags[1] .. DRAFT, tags[1] .. DRAFT .. tags[2] }, "stop")
    end
  end)

  it("takes no draft from what may be reasoning under another name", function()
    assert_all_parse_as(
      CITY,
      REFUSED,
      filled({
        "<mull>\n$D",
        "Okay.\n<mull>\n<step>a</step>\n```json\n$D\n```",
        "<mull>First try:\n$D\n</mull>\nI need the dates.",
        "<|mull|>A first version:\n$D",
        "$A\n<mull>\n$D",
        "<|im_start|>mull\n$D<|im_end|>",
        "<think>先试【答案】$D",
        "Sure. <mull>I might say $D",
        "<draft_answer>$D</draft_answer>",
        "Thinking...\n$D",
        "=== BEGIN THINKING ===\n$D",
        "「思考」$D",
        "(thought)\nSo far:\n$D\nbut the dates",
        "Thought: I have $D and need the dates.",
        "思考：先写 $D 再检查",
        "analysisWe need $D but check.",
      }),
      "stop"
    )
    assert_all_parse_as(
      CITY,
      ANSWER,
      filled({
        "Here:\n<trip>\n```json\n$A\n```\n</trip>\nAnything else?",
        "<mull>Nothing odd.</mull>\n$A",
        "<|mull|>$A",
        "<final_draft>$A</final_draft>",
        "Thinking it over, I get $A as asked.",
        "<p>Here it is:<br>\n$A",
        "<function=trip>$A",
        "<|CHATBOT_TOKEN|>Here: $A",
        "<https://example.com> says:\n$A",
        "$A\n<done>",
        "Thought: I have all I need.\nFinal Answer: $A",
        "I think this fits:\n$A",
      })
    )
  end)

  it("removes the tokens of chat templates", function()
    assert_all_parse_as(
      CITY,
      ANSWER,
      filled({
        "<|im_start|>assistant\n$A<|im_end|>",
        "<|start_header_id|>assistant<|end_header_id|>\n\n$A<|eot_id|>",
        "<|python_tag|>$A<|eom_id|>",
        "<start_of_turn>model\n$A<end_of_turn><eos>",
        "<s> $A </s>",
        "[/INST] $A",
        "$A<｜end▁of▁sentence｜>",
        "<｜tool▁call▁begin｜>function<｜tool▁sep｜>trip\n```json\n$A\n```<｜tool▁call▁end｜>",
        "<function=trip>$A</function>",
        "[TOOL_CALLS]trip[ARGS]$A",
        "<|begin_of_box|>$A<|end_of_box|>",
        "$A<|im_end|>\n<|im_start|>user\nAnd $D?<|im_end|>",
        "<tool_call>$A</tool_call>\n<tool_response>$D</tool_response>",
        "[INST] Fix $D [/INST] $A",
      })
    )
    assert_all_parse_as(
      CITY,
      REFUSED,
      filled({
        "I can't.<|im_end|>\n<|im_start|>user\n$D",
        "<tool_call>$A</tool_call><tool_call>$D</tool_call>",
      })
    )
  end)

  it("refuses two different answers, and takes the same one twice", function()
    assert_all_parse_as(
      CITY,
      "ambiguous",
      filled({
        "$D\n$A",
        "Draft: $D\n\nFinal:\n```json\n$A\n```",
        "```json\n$A\n```\nOr perhaps $D.",
        "$A\n{city: 'Bergen', days: '2'}",
        '$A\n{"result": $D}',
        "$A\n[$D]",
        'Example:\n$D\nAnswer:\n{"city": "Oslo", "days": "three"}',
        'Example:\n$D\nAnswer:\n{"city": "Oslo"}',
        'Example:\n$D\nAnswer:\n{"city": "Oslo", "days": 3, "note": "x"}',
        'Example:\n$D\nAnswer:\n{"city": "Oslo", "days": NaN}',
        'Example:\n$D\nAnswer:\n{"city": "Oslo", "days": <unknown>}',
        'Example:\n$D\nAnswer:\n{"city": <unknown>, "days": 3}',
        'Example:\n$D\nAnswer:\n{"city": "Oslo", "days": 3, "days": 4}',
        'Example:\n$D\nAnswer:\n{"error": "no city was named"}',
        'Answer:\n{"city": "Oslo", "days": null}\nA complete one is $D',
        '{"city": "Oslo", "days": 3 + 1}\n$D',
        "$A\n[$A, $D]",
      })
    )
    assert_all_parse_as(
      CITY,
      "truncated",
      filled({ '$D\nCorrection:\n{"city": "Os', '$D\n{"ci', "$D\n```json\n{", '$D\n[{"city"' })
    )
    assert_all_parse_as(
      CITY,
      ANSWER,
      filled({
        "$A$A",
        "$A\nor, sorted: {days: 3, city: 'Oslo'}",
        '$A\n{"city": "Oslo", "days": "3"}',
        'Input: {"query": "Oslo, 3 days"}\nOutput: $A',
        'Given {"city": "oslo", "from": "Mon", "to": "Wed"}, I get:\n$A',
        'Format: {"city": <name>, "days": <count>}\n$A',
        'Format: {"city": "...", "days": 0}\n$A',
        'Format: {"city": string, "days": number}\n$A',
        'Format: {"city": ..., "days": ...}\n$A',
        'Format: {"city": "string", "days": "integer"}\n$A',
        "The shape is {...} or [...]:\n$A",
      })
    )
  end)

  it("refuses a value that the prose disowns", function()
    assert_all_parse_as(
      CITY,
      "no_answer",
      filled({
        "I can't find a trip in that text. A valid reply would look like this:\n```json\n$D\n```",
        "Sorry, nothing was attached. Example of the expected format: $D",
        "Send me a trip, e.g. $D.",
        "Did you mean $D?",
        "No puedo ayudar con eso. Un ejemplo sería $D",
        "There is no trip in the message. A valid answer looks like:\n$D",
        "$D. But let me check the",
        "<razonamiento>\n$D\n</razonamiento>",
        "[ANALYSIS]$D[/ANALYSIS]",
        "The trip $D is all I see, and I cannot confirm it.",
        'The template is:\n{"city": "...", "days": 0}',
        "Hmm, maybe $D but the dates",
        'Example:\n$D\nAnswer:\n{"town": "Oslo", "nights": 3}',
        "$D\n... and 40 more",
        "```json\n$D\n```\n(Truncated for brevity.)",
        "Give me the details, for example $D, and I will check them.",
        "You sent $D, but I am unable to process it.",
        'I cannot tell.\n{"city": "<name>", "days": 0}',
        "$D\n\nWait, that's the wrong trip.",
        "```json\n$D\n```\nCorrection: it is three days.",
        "",
        " \n",
        "```json\n```",
      })
    )
  end)

  it("takes an answer that comes with an apology or a caveat", function()
    assert_all_parse_as(
      CITY,
      ANSWER,
      filled({
        "Based on the text you provided:\n```json\n$A\n```\nI couldn't find a hotel.",
        "Sorry about that. The corrected JSON would be:\n$A",
      })
    )
  end)

  it("refuses any reply that the model did not finish", function()
    for _, finish in ipairs({ "length", "max_tokens", "content_filter", "unheard-of", "" }) do
      assert_all_parse_as(CITY, "truncated", { ANSWER }, finish)
    end
    for _, finish in ipairs({ "stop", "STOP", "end_turn", "tool_calls" }) do
      assert_all_parse_as(CITY, ANSWER, { ANSWER:sub(1, -2) .. "\n" }, finish)
    end
  end)

  it("reports what it left out", function()
    assert_cases(CITY, {
      { ANSWER, ANSWER, repairs = "" },
      { "```json\n" .. ANSWER .. "\n```\n", ANSWER, repairs = "fence fence" },
      { ANSWER .. "｝", ANSWER, repairs = "extra_closer" },
      {
        "<think>x</think>Here:\n```json\n" .. ANSWER .. "\n```<|im_end|>",
        ANSWER,
        repairs = "reasoning prose fence fence special_token",
      },
      { CITY .. ANSWER .. "}", ANSWER, repairs = "extra_closer schema_echo" },
    })
  end)
end)
