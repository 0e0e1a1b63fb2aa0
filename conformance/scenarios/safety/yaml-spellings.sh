# Spellings on which YAML readers disagree. Each is a printf format for what follows `x:`.
try() {
  printf "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\nx:$1" >c.yaml
  printf '%s => ' "$1"
  if cli label --local -f c.yaml a=b -o json >c.json 2>/dev/null; then jq -acS .x c.json; else echo refused; fi
}
while IFS= read -r spelling; do try "$spelling"; done <<'Y'
 [-, -a, a-, --]
 [- a]
 [a:, b:c, d:]
 {a:, b:1, "c":2, d}
 [:a]
 [?a, ? b : c, "d":e]
 [http://a/b?c]
 [a,,b]
 [a,#b\n c]#d
 'a'#b
 |#a\n  #b\n#c\n
 [\na,\n\tb\n]
 [a\n\tb]
 "a\nb"
\n|\n a\n
\n-\ta
\ta\t# b
 a\n\t\n
 1\n? y\n: 2
 &a b\n*a: c
 [&a b, *a, &c , !!str , ! 1]
 &a.b c
 [!!str, a]
 !!timestamp 2001-01-01
 !!timestamp a
 !!binary |\n  aG\n  l=\n
 [0b-1, .5_, .2_5, 0o17, 1_0, 1.e3]
 "\\'\\ \\\t\\N\\_\\L\\x41"
 "\\/"
 "\\ud83d\\ude00"
 "a \\\n  \\ b"
 a\u2028  b
 "a\u0085b"
 |\n  a\u2029  b\u0085  c\n
 >\n  a\u2028  b\n  c\n\n   d\n
 a # b\u2028y: c
 a\ufeffb
 a\x7fb
 a # \x1b
 |\n  a
 |+\n  a\n\n
 |\r\n  a\r\r\n  b\r\n
\r  a: 1\r  b: |\r    c\r
 {<<: {a: 1}, "<<": 2}
 [&a [{b: 1}], {<<: *a}]
 a\n...\n
Y
