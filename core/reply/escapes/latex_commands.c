#include "reply/escapes/latex_commands.h"
#include "reply/lexer/word_list.h"

typedef struct command_entry {
  char name[20];
  msv_latex_class syntax;
} command_entry;

/* Sorted by name, for a binary search. */
static const command_entry COLLIDING_COMMANDS[] = {
    {"backslash", MSV_LATEX_DISTINCT},
    {"bar", MSV_LATEX_DISTINCT},
    {"barwedge", MSV_LATEX_DISTINCT},
    {"bcancel", MSV_LATEX_DISTINCT},
    {"because", MSV_LATEX_DISTINCT},
    {"begin", MSV_LATEX_DISTINCT},
    {"beta", MSV_LATEX_DISTINCT},
    {"beth", MSV_LATEX_DISTINCT},
    {"bf", MSV_LATEX_BRACED},
    {"bfseries", MSV_LATEX_DISTINCT},
    {"bibitem", MSV_LATEX_DISTINCT},
    {"big", MSV_LATEX_DISTINCT},
    {"bigcap", MSV_LATEX_DISTINCT},
    {"bigcirc", MSV_LATEX_DISTINCT},
    {"bigcup", MSV_LATEX_DISTINCT},
    {"bigg", MSV_LATEX_DISTINCT},
    {"biggl", MSV_LATEX_DISTINCT},
    {"biggr", MSV_LATEX_DISTINCT},
    {"bigl", MSV_LATEX_DISTINCT},
    {"bigm", MSV_LATEX_DISTINCT},
    {"bigodot", MSV_LATEX_DISTINCT},
    {"bigoplus", MSV_LATEX_DISTINCT},
    {"bigotimes", MSV_LATEX_DISTINCT},
    {"bigr", MSV_LATEX_DISTINCT},
    {"bigskip", MSV_LATEX_DISTINCT},
    {"bigsqcup", MSV_LATEX_DISTINCT},
    {"bigstar", MSV_LATEX_DISTINCT},
    {"bigtriangleup", MSV_LATEX_DISTINCT},
    {"biguplus", MSV_LATEX_DISTINCT},
    {"bigvee", MSV_LATEX_DISTINCT},
    {"bigwedge", MSV_LATEX_DISTINCT},
    {"binom", MSV_LATEX_DISTINCT},
    {"blacksquare", MSV_LATEX_DISTINCT},
    {"blacktriangle", MSV_LATEX_DISTINCT},
    {"bm", MSV_LATEX_BRACED},
    {"bmod", MSV_LATEX_DISTINCT},
    {"bold", MSV_LATEX_DISTINCT},
    {"boldsymbol", MSV_LATEX_DISTINCT},
    {"bot", MSV_LATEX_DISTINCT},
    {"bowtie", MSV_LATEX_DISTINCT},
    {"boxed", MSV_LATEX_DISTINCT},
    {"boxplus", MSV_LATEX_DISTINCT},
    {"boxtimes", MSV_LATEX_DISTINCT},
    {"braket", MSV_LATEX_DISTINCT},
    {"breve", MSV_LATEX_DISTINCT},
    {"bullet", MSV_LATEX_DISTINCT},
    {"fbox", MSV_LATEX_DISTINCT},
    {"flat", MSV_LATEX_DISTINCT},
    {"footnote", MSV_LATEX_DISTINCT},
    {"footnotesize", MSV_LATEX_DISTINCT},
    {"forall", MSV_LATEX_DISTINCT},
    {"frac", MSV_LATEX_DISTINCT},
    {"framebox", MSV_LATEX_DISTINCT},
    {"frown", MSV_LATEX_DISTINCT},
    {"nabla", MSV_LATEX_DISTINCT},
    {"natural", MSV_LATEX_DISTINCT},
    {"ncong", MSV_LATEX_RELATION},
    {"ne", MSV_LATEX_RELATION},
    {"nearrow", MSV_LATEX_DISTINCT},
    {"neg", MSV_LATEX_PREFIX},
    {"neq", MSV_LATEX_RELATION},
    {"newcommand", MSV_LATEX_DISTINCT},
    {"newenvironment", MSV_LATEX_DISTINCT},
    {"newline", MSV_LATEX_DISTINCT},
    {"newpage", MSV_LATEX_DISTINCT},
    {"newtheorem", MSV_LATEX_DISTINCT},
    {"nexists", MSV_LATEX_PREFIX},
    {"ngeq", MSV_LATEX_RELATION},
    {"ngeqslant", MSV_LATEX_RELATION},
    {"ngtr", MSV_LATEX_RELATION},
    {"ni", MSV_LATEX_MATH_ONLY},
    {"nicefrac", MSV_LATEX_DISTINCT},
    {"nleftarrow", MSV_LATEX_RELATION},
    {"nleftrightarrow", MSV_LATEX_RELATION},
    {"nleq", MSV_LATEX_RELATION},
    {"nleqslant", MSV_LATEX_RELATION},
    {"nless", MSV_LATEX_RELATION},
    {"nmid", MSV_LATEX_RELATION},
    {"nobreak", MSV_LATEX_DISTINCT},
    {"noindent", MSV_LATEX_DISTINCT},
    {"nolimits", MSV_LATEX_DISTINCT},
    {"nonumber", MSV_LATEX_DISTINCT},
    {"norm", MSV_LATEX_BRACED},
    {"normalsize", MSV_LATEX_DISTINCT},
    {"not", MSV_LATEX_PREFIX},
    {"notag", MSV_LATEX_DISTINCT},
    {"notin", MSV_LATEX_DISTINCT},
    {"nparallel", MSV_LATEX_RELATION},
    {"nprec", MSV_LATEX_RELATION},
    {"nrightarrow", MSV_LATEX_RELATION},
    {"nsim", MSV_LATEX_RELATION},
    {"nsubset", MSV_LATEX_RELATION},
    {"nsubseteq", MSV_LATEX_RELATION},
    {"nsucc", MSV_LATEX_RELATION},
    {"nsupset", MSV_LATEX_RELATION},
    {"nsupseteq", MSV_LATEX_RELATION},
    {"nu", MSV_LATEX_SYMBOL},
    {"nvdash", MSV_LATEX_RELATION},
    {"nwarrow", MSV_LATEX_DISTINCT},
    {"rangle", MSV_LATEX_DISTINCT},
    {"rbrace", MSV_LATEX_DISTINCT},
    {"rbrack", MSV_LATEX_DISTINCT},
    {"rceil", MSV_LATEX_DISTINCT},
    {"ref", MSV_LATEX_DISTINCT},
    {"renewcommand", MSV_LATEX_DISTINCT},
    {"rfloor", MSV_LATEX_DISTINCT},
    {"rho", MSV_LATEX_DISTINCT},
    {"right", MSV_LATEX_DISTINCT},
    {"rightarrow", MSV_LATEX_DISTINCT},
    {"rightharpoonup", MSV_LATEX_DISTINCT},
    {"rightleftarrows", MSV_LATEX_DISTINCT},
    {"rightleftharpoons", MSV_LATEX_DISTINCT},
    {"rightsquigarrow", MSV_LATEX_DISTINCT},
    {"rm", MSV_LATEX_BRACED},
    {"rtimes", MSV_LATEX_DISTINCT},
    {"rvert", MSV_LATEX_DISTINCT},
    {"tag", MSV_LATEX_BRACED},
    {"tan", MSV_LATEX_PREFIX},
    {"tanh", MSV_LATEX_PREFIX},
    {"tau", MSV_LATEX_SYMBOL},
    {"tbinom", MSV_LATEX_DISTINCT},
    {"text", MSV_LATEX_BRACED},
    {"textbackslash", MSV_LATEX_DISTINCT},
    {"textbf", MSV_LATEX_DISTINCT},
    {"textcircled", MSV_LATEX_DISTINCT},
    {"textcolor", MSV_LATEX_DISTINCT},
    {"textdegree", MSV_LATEX_DISTINCT},
    {"textit", MSV_LATEX_DISTINCT},
    {"textnormal", MSV_LATEX_DISTINCT},
    {"textrm", MSV_LATEX_DISTINCT},
    {"textsc", MSV_LATEX_DISTINCT},
    {"textsf", MSV_LATEX_DISTINCT},
    {"textstyle", MSV_LATEX_DISTINCT},
    {"textsubscript", MSV_LATEX_DISTINCT},
    {"textsuperscript", MSV_LATEX_DISTINCT},
    {"texttt", MSV_LATEX_DISTINCT},
    {"textwidth", MSV_LATEX_DISTINCT},
    {"tfrac", MSV_LATEX_DISTINCT},
    {"therefore", MSV_LATEX_DISTINCT},
    {"theta", MSV_LATEX_DISTINCT},
    {"thickapprox", MSV_LATEX_DISTINCT},
    {"thinspace", MSV_LATEX_DISTINCT},
    {"tilde", MSV_LATEX_DISTINCT},
    {"times", MSV_LATEX_DISTINCT},
    {"to", MSV_LATEX_RELATION},
    {"top", MSV_LATEX_MATH_ONLY},
    {"triangle", MSV_LATEX_DISTINCT},
    {"triangledown", MSV_LATEX_DISTINCT},
    {"triangleleft", MSV_LATEX_DISTINCT},
    {"triangleq", MSV_LATEX_DISTINCT},
    {"triangleright", MSV_LATEX_DISTINCT},
    {"twoheadrightarrow", MSV_LATEX_DISTINCT},
};

/* Frequent commands that start with no JSON escape, by first letter. Case is ignored: "delta" covers \Delta. */
static const char *const OTHER_COMMANDS['z' - 'a' + 1] = {
    ['a' - 'a'] = "aleph|alpha|angle|approx|arccos|arcsin|arctan|arg|ast", // NOLINT(misc-redundant-expression)
    ['b' - 'a'] = "big|bigg|bigl|bigr|box",
    ['c' - 'a'] = "cancel|cap|cdot|cdots|cfrac|checkmark|chi|choose|circ|cite|colon|cong|cos|cosh|cot|csc|cup",
    ['d' - 'a'] =
        ("dagger|dbinom|ddot|ddots|deg|delta|det|dfrac|diamond|dim|displaystyle|div|dot|dots|dotsb|dotsc|dotsm|"
         "downarrow"),
    ['e' - 'a'] = "ell|emph|emptyset|end|epsilon|eqref|equiv|eta|exists|exp",
    ['g' - 'a'] = "gamma|gcd|ge|geq|geqslant|gets|gg|gt",
    ['h' - 'a'] = "hat|hbar|hline|hspace",
    ['i' - 'a'] = "iff|iiint|iint|implies|in|inf|infty|int|iota",
    ['k' - 'a'] = "kappa",
    ['l' - 'a'] = ("lambda|land|langle|lceil|lcm|ldots|le|left|leftarrow|leftrightarrow|leq|leqslant|lfloor|lim|liminf|"
                   "limits|limsup|ll|ln|lnot|log|longleftrightarrow|longrightarrow|lor|lt|lvert"),
    ['m' - 'a'] = "mapsto|mathbb|mathbf|mathcal|mathfrak|mathit|mathrm|mathsf|max|mid|min|mod|mp|mu",
    ['o' - 'a'] = "odot|oint|omega|operatorname|oplus|otimes|overbrace|overline|overrightarrow|overset",
    ['p' - 'a'] = "parallel|partial|perp|phi|pi|pm|pmod|prime|prod|propto|psi",
    ['q' - 'a'] = "qquad|quad",
    ['r' - 'a'] = "re|rightarrow",
    ['s' - 'a'] = ("sec|setminus|sigma|sim|simeq|sin|sinh|sqrt|square|stackrel|star|subset|subseteq|sum|sup|supset|"
                   "supseteq"),
    ['t' - 'a'] = "theta",
    ['u' - 'a'] = "underbrace|underline|underset|uparrow|upsilon",
    ['v' - 'a'] = "varepsilon|varnothing|varphi|varrho|vartheta|vdash|vdots|vec|vee|vert",
    ['w' - 'a'] = "wedge|widehat|widetilde",
    ['x' - 'a'] = "xi|xrightarrow",
    ['z' - 'a'] = "zeta",
};

/* The first three bytes as a number that sorts as the names do. */
static uint32_t get_prefix_key(const char *name) {
  return (uint32_t)name[0] << 16 | (uint32_t)name[1] << 8 | (uint32_t)name[2];
}

/* The first entry whose name does not sort before `prefix_key`. Clean replies reach this, so it compares integers and
 * not strings. */
static const command_entry *find_lower_bound(uint32_t prefix_key) {
  const command_entry *entry = COLLIDING_COMMANDS;
  for (size_t count = MSV_ARRAY_LENGTH(COLLIDING_COMMANDS); count > 1; count -= count / 2)
    entry += get_prefix_key(entry[count / 2 - 1].name) < prefix_key ? count / 2 : 0;
  return entry;
}

msv_latex_command msv_scan_colliding_command(const char *backslash) {
  const char *name = backslash + 1;
  msv_latex_command command = {MSV_LATEX_UNKNOWN, name};
  while (msv_is_letter(*command.end))
    command.end++;
  size_t size = (size_t)(command.end - name);
  if (size < 2 || size >= sizeof COLLIDING_COMMANDS->name)
    return command;
  /* \rVert and \nRightarrow differ from a listed name in the case of the second letter. */
  char prefix[] = {name[0], size > 4 && msv_is_one_of(name[1], "LRV") ? msv_ascii_to_lower(name[1]) : name[1],
                   size > 2 ? name[2] : 0};
  uint32_t prefix_key = get_prefix_key(prefix);
  const command_entry *table_end = COLLIDING_COMMANDS + MSV_ARRAY_LENGTH(COLLIDING_COMMANDS);
  for (const command_entry *entry = find_lower_bound(prefix_key);
       entry < table_end && get_prefix_key(entry->name) == prefix_key; entry++)
    if (!entry->name[size] && memcmp(entry->name + 2, name + 2, size - 2) == 0)
      command.syntax = entry->syntax;
  return command;
}

msv_latex_command msv_scan_latex_command(const char *backslash) {
  msv_latex_command command = msv_scan_colliding_command(backslash);
  if (!msv_is_letter(backslash[1]) || msv_is_one_of(backslash[1], "bfnrt"))
    return command;
  const char *names = OTHER_COMMANDS[msv_ascii_to_lower(backslash[1]) - 'a'];
  if (names && msv_equals_any_word(backslash + 1, (size_t)(command.end - backslash - 1), names))
    command.syntax = MSV_LATEX_DISTINCT;
  return command;
}
