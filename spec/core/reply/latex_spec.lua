local reply_assertions = require("spec.support.reply_assertions")
local string_assertions = require("spec.support.string_assertions")
local assert_backslashes_kept, assert_decoded_as =
  string_assertions.assert_backslashes_kept, string_assertions.assert_decoded_as
local assert_refused, assert_round_trip = string_assertions.assert_refused, string_assertions.assert_round_trip

describe("LaTeX with single backslashes", function()
  it("is kept where every command also forms a JSON escape", function()
    assert_backslashes_kept({
      [[\frac{1}{2}]],
      [[2 \times 3]],
      [[width\times height]],
      [[\beta decay]],
      [[\rho = m/V]],
      [[\nabla f]],
      [[$\bar{x} = \tfrac{a}{b}$]],
      [[Die Fläche ist $3 \times 4$ groß.]],
      [[答案是 $\boxed{7}$。]],
      [[\textcolor{red}{x}]],
      [[$\forall x$, $\triangle ABC$]],
      "First $\\frac{1}{3}$.\nthen $\\theta$\n\nDone",
      "$$\n\\theta = 1\n$$",
    })
  end)

  it("keeps a short command in inline math", function()
    assert_backslashes_kept({
      [[$\nu$]],
      [[valid for $m\neq 1$]],
      [[$a\ne b$]],
      [[$ y \ne 2 $]],
      [[as $t\to 0$]],
      [[$E=h\nu$]],
      [[$2\tau$]],
      [[$\neg p$]],
      [[$3\nmid n$]],
      [[$A^\top$]],
      [[$\tan x$]],
      "Step one.\nAssume $x\\neq y$.\nStep two.",
    })
  end)

  it("keeps a short command that has its operands or its argument", function()
    assert_backslashes_kept({
      [[a \neq b]],
      [[a \nleq b]],
      [[x \to 0]],
      [[\tan x]],
      [[\tan(x)]],
      [[5 \text{km}]],
      [[\tau_1]],
      [[with \tau = 3]],
      [[\rm{d}x]],
      [[\tag{1}]],
    })
  end)

  it("refuses a short command that may be a control character and a word", function()
    assert_refused({
      [[\nu]],
      [[\nu = 3]],
      [[f(\nu)]],
      [[E = h\nu]],
      [[the \nu of it]],
      [[a delay \tau applies]],
      [[\tau is the delay]],
      [[the delay (\tau) grows]],
      [[Intro.\nThe frequency \nu rises.]],
      [[a \ne b]],
      [[x\neq 0]],
      [[x\neq0]],
      [[input \to output]],
      [[the \tan function]],
      [[A^\top]],
      [[foo\bar]],
      [[Let $\\alpha +\nu$ be\nsmall]],
    })
  end)

  it("decodes the line feeds between formulas", function()
    assert_backslashes_kept({
      "Take \\(y \\le 4\\).\n\nSo \\(\\sqrt{y} \\le 2\\).",
      "We get\n\\[ a \\cdot b \\]\nwhere $b \\ne 0$.\nnext, divide",
      "\\[\nx = \\frac{\\pi}{2}\n\\]\nand\n\\[\nf(x) \\neq 0\n\\]",
      "Options for $\\pi$:\nd) three\ne) four",
      "Total: $5 \\cdot 3$ \nso it costs \\$15, or 10\\% more",
      'The "unit" circle has area $\\pi$.\nDone.',
      "\\alpha + \\beta\nThen stop",
      "$\\lim_{n\\to\\infty} a_n$\nexceeds 1",
      "$S = \\{1, 2\\}$\nhas two members",
      "\\begin{align}\na &= 1 \\\\\nb &= 2\n\\end{align}",
    })
  end)

  it("decodes the other JSON escapes", function()
    assert_decoded_as({
      { [[caf\u00e9 \ud83d\ude00 $\pi$]], [[café 😀 $\pi$]] },
      { [[$\pi$\r\n\t1. a\/b]], "$\\pi$\r\n\t1. a/b" },
      { [[it\'s $\sqrt{2}$]], [[it's $\sqrt{2}$]] },
    })
  end)

  it("refuses an escape beside LaTeX that has two readings", function()
    assert_refused({
      [=[\[\nu = \pi\n\]]=],
      [[$\pi$.\n\nu = 3\nDone]],
      [[$\pi$ and\ttotal]],
      [[\emph{a}{\normalfont}]],
      [[re.compile(r'\[[^\n\]+\]') here]],
      [[$\pi$ by Schr\"odinger]],
      [[plot('$\pi$'); print('a\n')]],
      [[$\pi$ is in\nC:\Users\new]],
    })
  end)

  it("is not assumed in a path with a directory named as a command is", function()
    assert_refused({ [[see D:\beta2\new]], [[see D:\new\beta]], [[see D:\new files\beta]], [[in logs\new\theta now]] })
  end)

  it("keeps delimiters around a variable or a formula", function()
    assert_backslashes_kept({
      [[Let \(n\) be even.]],
      [[Point \( P \) lies on \(AB\).]],
      [[In \(ABC\), all sides agree.]],
      [[It is \(12\).]],
      [[Use \(f(x)\) here.]],
      [[So \[y = 3x\] holds.]],
      "Let \\(n\\) be odd.\nThen \\(n - 1\\) is even.",
    })
  end)

  it("refuses brackets that Markdown may have escaped", function()
    assert_refused({
      [[Closed \(on holidays\)]],
      [[Pick the file\(s\) now]],
      [[See \[1\] for more]],
      [[A film \(1999\) by her]],
      [[Call \(555\) 0100]],
      [[Made here \(USA\)]],
      [[Take \(a\) first\.]],
    })
  end)

  it("keeps the row separators of an environment", function()
    assert_backslashes_kept({
      [[\begin{pmatrix} 1 & 0 \\ 0 & 1 \end{pmatrix}]],
      [[\begin{bmatrix}1\\-2\\3\end{bmatrix}]],
      [[\begin{cases} x \\[2pt] y \end{cases}]],
    })
  end)

  it("is reported as literal_backslash", function()
    reply_assertions.assert_cases(reply_assertions.build_object("a:string"), {
      { [[{"a": "$\beta$"}]], [[{"a": "$\\beta$"}]], repairs = "literal_backslash@/a" },
    })
  end)

  it("does not make the line feeds of another string ambiguous", function()
    reply_assertions.assert_cases("[string]", { { [=[["$\pi$", "one\ntwo"]]=], [=[["$\\pi$", "one\ntwo"]]=] } })
  end)
end)

describe("LaTeX with single and doubled backslashes", function()
  it("gets one backslash for each command and delimiter", function()
    assert_decoded_as({
      { [[\( t \) is \\( \\log 8 \\)]], [[\( t \) is \( \log 8 \)]] },
      { [[$\\cos y \ge 0$]], [[$\cos y \ge 0$]] },
      { [[$\\cos y \ne 0$]], [[$\cos y \ne 0$]] },
      { [[\\alpha + \frac{a}{b}]], [[\alpha + \frac{a}{b}]] },
      { [[so \\(d = 4\) holds]], [[so \(d = 4\) holds]] },
      { [[$\\{1\\} \cup B$\nends]], "$\\{1\\} \\cup B$\nends" },
      { [[\\begin{cases} \pi \\\\ 2 \\end{cases}]], [[\begin{cases} \pi \\ 2 \end{cases}]] },
    })
  end)

  it("is refused where two backslashes may separate rows", function()
    assert_refused({
      [[\begin{matrix} a \\b \end{matrix}]],
      [[\begin{matrix} 1 \\pi \end{matrix}]],
      [[\\begin{matrix} \pi \\ 2 \\end{matrix}]],
      [[$a \\\implies b$]],
      [[$1 \\ (\text{mod } 9)$]],
    })
  end)
end)

describe("correct escapes that resemble LaTeX", function()
  local TEXTS = {
    "Fee $3\nextras cost $9",
    "Price: $4\ne-mail: $0",
    "static long \nu_count(void);",
    "static void \nu_reset(int id)\n{\n}\n",
    "int v; \nu = 3;\nreturn u;",
    "\nu = 3\nv = 4",
    "x = 1\nu = 2",
    "\top = next()",
    "\to = {}",
    "\tau BufEnter *.c set ai",
    "country\tcode\nAustralia\tau\nTonga\tto",
    "name\top\tag\n1\to\tan",
    "a\ne\ni\no\nu",
    "Vado a casa \ne a scuola",
    "all: $(A)\to$(B)\n",
    "$a = 1;\ne($b);",
    "$ ls\ne\n$ cd",
    "func f() {\n\top := 1\n\text := 2\n\tag{}\n}",
    "\\frac{1}{2} \\\\\n\\times 3",
  }

  it("come back unchanged from valid JSON", function()
    assert_round_trip(TEXTS)
  end)

  it("come back unchanged from a value with another repair", function()
    reply_assertions.assert_cases(reply_assertions.build_object("a:string"), {
      { [[{"a": "from\tto\tcost\n1\t2\t3",}]], [[{"a": "from\tto\tcost\n1\t2\t3"}]] },
      { [[{a: "id\top\tsize"}]], [[{"a": "id\top\tsize"}]] },
      { [[{a: "long \nu_count(void);"}]], [[{"a": "long \nu_count(void);"}]] },
    })
  end)
end)
