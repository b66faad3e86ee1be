// Tables as CSV and LaTeX. They are written here, not on the server, because a report has no server.

// As in studies/pages/downloads.py: an apostrophe keeps a spreadsheet from running a cell.
const FORMULA_START = /^(\s*[=+\-@]|[\t\r])/;

function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  return `"${value.replace(FORMULA_START, "'$1").replaceAll('"', '""')}"`;
}

// Without the byte order mark, Excel garbles "µS" and accented codes.
export const csv = (rows) => `\ufeff${rows.map((row) => `${row.map(csvCell).join(",")}\n`).join("")}`;

// pdfLaTeX stops at any Greek letter that is not written as a command.
const GREEK = {
  α: "alpha", β: "beta", γ: "gamma", δ: "delta", ε: "epsilon", ζ: "zeta", η: "eta", θ: "theta", κ: "kappa", λ: "lambda",
  μ: "mu", ν: "nu", ξ: "xi", π: "pi", ρ: "rho", σ: "sigma", τ: "tau", φ: "phi", χ: "chi", ψ: "psi", ω: "omega",
  Δ: "Delta", Σ: "Sigma", Ω: "Omega",
};
const LATEX = {
  "\\": "\\textbackslash{}", "~": "\\textasciitilde{}", "^": "\\textasciicircum{}",
  "<": "\\textless{}", ">": "\\textgreater{}", "|": "\\textbar{}", '"': "''",
  // After a row's end, these would be read as its options.
  "[": "{[}", "]": "{]}", "*": "{*}",
  "−": "$-$", "≤": "$\\le$", "≥": "$\\ge$", "≈": "$\\approx$",
  "₀": "$_0$", "₁": "$_1$",
  ...Object.fromEntries(Object.entries(GREEK).map(([letter, name]) => [letter, `$\\${name}$`])),
  ...Object.fromEntries([..."&%$#_{}"].map((sign) => [sign, `\\${sign}`])),
};

const latexText = (text) =>
  [...text.replace(/[\s\p{Cc}]+/gu, " ").trim()].map((sign) => LATEX[sign] ?? sign).join("");
const latexNumber = (text) => latexText(text.replace(/^-/, "−"));

export function latex({ caption, headings, numeric, rows }) {
  const line = (cells) => `    ${cells.join(" & ")} \\\\`;
  return [
    "% Needs \\usepackage{booktabs, graphicx}",
    "\\begin{table}",
    "  \\centering",
    `  \\caption{${latexText(caption)}}`,
    "  \\resizebox{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}{!}{% shrinks only a table that is too wide",
    `  \\begin{tabular}{${numeric.map((right) => (right ? "r" : "l")).join("")}}`,
    "    \\toprule",
    line(headings.map(latexText)),
    "    \\midrule",
    ...rows.map((row) => line(row.map((cell, column) => (numeric[column] ? latexNumber : latexText)(cell)))),
    "    \\bottomrule",
    "  \\end{tabular}}",
    "\\end{table}",
    "",
  ].join("\n");
}
