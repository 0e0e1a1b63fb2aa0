# When an argument of -f is a pattern, what it matches, and what a faulty one does to the others.
mkdir -p set/sub/deep set/empty set-b odd links dot
file() { echo "{apiVersion: v1, kind: ConfigMap, metadata: {name: $2}}" >"$1"; }
file set/a.yaml a; file set/B.yaml upper; file set/c.yml c; file set/.hidden.yaml hidden; file set/notes.txt notes
file set/sub/d.yaml d; file set/sub/deep/e.yaml e; file set-b/a.yaml other; file dot/.yaml bare
file 'odd/[ab].yaml' brackets; file odd/a.yaml plain; file 'odd/*.yml' star; file odd/x.yml x; file odd/-.yaml dash
file 'odd/].yaml' closing; file 'odd/^.yaml' caret; file odd/é.yaml accent; file 'odd/{a}.json' braces; file 'odd/[.json' opening
ln -s ../set/sub links/folder; ln -s ../set/a.yaml links/a.yaml; ln -s nowhere links/broken.yml
try() { echo "$*:" $(k create --dry-run=client -o name "$@" | grep -v '^! ' | sed 's,configmap/,,'); }
each() { for pattern; do try -f "$pattern"; done; }

echo "-- stars, dot files and order"
each 'set/*.yaml' 'set/*' 'set/.*' 'set/?.y*ml' 'set*/a.yaml' '*/a.yaml' './set/../set/[a-c].*' 'set//*.yml' 'set/b*' dot
each 'set/**/*.yaml' 'set/**.yaml' 'set/a**' '**/e.yaml' 'set/*/' 'set/s*/../a.yaml' 'set/s*/./d.yaml' 'set/s*//d.yaml' 'set/a.yaml/*'
try -R -f 'set/s*'
echo "-- classes and escapes"
each 'odd/[^a].yaml' 'odd/[!a].yaml' 'odd/[a^].yaml' 'odd/[\]\-].yaml' 'odd/[z-a].yaml' 'odd/[^z-a].yml' 'odd/[à-ü].yaml' 'odd/?.yaml'
each 'odd/\[ab].yaml' 'odd/\*.y?l' 'odd/\a.yaml' 'o\dd/a.yaml' 'odd/[*].yml' 'odd/]*' 'odd/{a}.*' 'odd/{x}.yml' 'odd/[[:alpha:]].yaml' 'odd/[[]*.json'
echo "-- a file wins over the pattern that it looks like"
each 'odd/[ab].yaml' 'odd/*.yml' 'odd/[.json'
echo "-- malformed"
each 'odd/[a.yaml' 'odd/[].yaml' 'odd/[]].yaml' 'odd/[^].yaml' 'odd/[a-].yaml' 'odd/[-a].yaml' 'odd/[a-c-e].yaml' 'odd/*\' 'odd[/]a.yaml' 'odd/*['
echo "-- links"
each 'links/*.yaml' 'links/[ab]*' 'links/[af]*' 'links/f*/d.yaml' links/folder links/folder/
echo "-- one faulty path stops them all"
for faulty in missing.yaml 'set/*.json' 'set/[' set/a.yaml/b set/empty; do try -f "$faulty" -f set/a.yaml; try -f "set/a.yaml,$faulty"; done
try -f - -f - <set/a.yaml
quiet create -f set/a.yaml; k delete -f set/a.yaml -f missing.yaml; k get configmap a -o name
echo "-- a file that does not parse stops only itself"
echo 'a: [' >set/A.yaml
each 'set/*.yaml'
