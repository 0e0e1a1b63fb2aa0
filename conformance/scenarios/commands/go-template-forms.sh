# The forms of Go's text/template, and what they print.
cat >o.json <<'J'
{"apiVersion": "example.test/v1", "kind": "T", "metadata": {"name": "a"}, "s": "né <a&'b\">", "i": 3, "z": 0, "big": 12345678901234,
 "f": 1.5, "huge": 1.5e21, "tiny": 0.00001234, "t": true, "n": null, "l": [1, "two", null, {"a": 2.5}], "ls": ["a", "b", "c"], "el": [],
 "m": {"b": 2, "a": "x", "k.y": null}, "wrapped": "aG\nk="}
J
render() { k label --local -f o.json a=b -o "go-template=$1" "${@:2}"; }
while IFS= read -r template; do render "$template"; echo; done <<'T'
{{define "a"}}[{{.}}]{{end}}{{template "a" .i}}{{template "a"}}{{block "b" .s}}<{{.}}>{{end}}
{{if .z}}a{{else if .n}}b{{else}}c{{end}}{{with .z}}a{{else with $x := .i}}{{.}}{{$x}}{{end}}
{{range .ls}}{{if eq . "b"}}{{continue}}{{end}}{{.}}{{end}} {{range $i := .i}}{{$i}}{{break}}{{end}} {{range $k, $v := .m}}{{$k}}={{$v}};{{end}}
{{$x := 1}}{{range .ls}}{{$x = .}}{{end}}{{$x}} {{range $y := .el}}{{else}}{{$y}}{{end}} {{($z := 2)}}{{$z}} {{range .absent}}{{else}}none{{end}}
a {{- /* c */ -}} b {{/* d */}} {{- 3 -}} {{-3}} {{`a\n`}}{{"\x41\u00e9\303\251\t"}} {{'a'}} {{'\n'}}
{{0x1F}} {{0o17}} {{017}} {{0b11}} {{1_000}} {{1e3}} {{.5}} {{0x1p4}} {{1e6}} {{-9223372036854775808}}
{{.f}} {{.huge}} {{.tiny}} {{.big}} {{.n}} {{.x.y}} {{.l}} {{.m}} {{print .x 1 2 "a" 3}} {{println .t "a"}}
{{printf "%5d|%-5d|%05d|%+d|%#x|%O|%.3d|%c|%q|%#U|%*d|%[1]d" .i .i -7 .i 255 8 .i 233 10 233 4 1}}
{{printf "%f|%8.2f|%e|%G|%.3v|%#g|%x|%.0f" .f .f .f .huge .tiny .f .f 2.5}}
{{printf "%q|%+q|%#q|% x|%6.2s|%-4v|%q|%s|%#v" .s .s .s .s .s .ls .ls .m .l}}
{{printf "%T %T %T %T %s %d %s %t" .i 1 .l .x .i .f .x}}{{printf "a" 1 .l}}{{printf "%"}}
{{slice .ls 1}} {{slice .s 0 2 | len}} {{index .l 3 "a"}} {{index .m "k.y"}} {{index .s 0}} {{index .ls}} {{(index .l 3).a}} {{len .m}}
{{html .s .x}} {{js .s 1}} {{urlquery .s " " .l}}
{{eq .i 1 2 3}} {{eq .x "a"}} {{eq .n nil}} {{lt .i (len .l)}} {{ge .f 1.5}} {{and .z (index .ls 9)}} {{or .x "d"}} {{.i | and 1}} {{not .el}}
{{base64decode .wrapped}} {{exists . "m" "a"}} {{exists . "m" "k.y"}} {{exists . "ls" 5}} {{exists . "s" 0}}
{{if false}}{{nope}}{{end}}
{{if false}}{{$nope}}{{end}}
{{if false}}{{break}}{{end}}
{{if .i}}unclosed
stray{{end}}
{{"\q"}}
T
render '{{base64decode "/wD+"}}' | od -An -tx1
for template in '{{.n.y}}' '{{eq .i 3.0}}' '{{lt .x 1}}' '{{index .ls 3}}' '{{len .x}}' '{{range .s}}{{end}}'; do render "$template" | tail -1; done
render '{{(index .m "absent").a}}' --allow-missing-template-keys=false | tail -1
