# Where cp puts a copy, and what becomes of links and permissions.
umask 022
k run web --image=local --command -- sleep 600
await '.status.phase == "Running"' pod web
inside() { k exec web -- sh -c "$1"; }
tree='find "$0" -printf "%p %y %m %l\n" | sort'
mkdir -p site/empty site/sub
echo text >site/sub/file
echo run >site/tool
chmod 755 site/tool
ln -s sub/file site/link
ln -s site/tool shortcut

echo '# in'
inside 'mkdir -p in/folder in/contents'
k cp site web:in/folder
k cp site/. "$NS/web:in/contents/" --no-preserve
k cp site/tool web:in -c web
k cp site/tool web:in/renamed/
k cp shortcut web:in
k exec web -- sh -c "$tree" in
echo text >open
chmod 666 open
k cp open web:kept
k cp open web:masked --no-preserve
inside 'stat -c %a masked; test "$(stat -c %a kept)" = $(($(id -u) ? 644 : 666)) && echo only root keeps it'
k cp site/tool web:absent/tool | tail -1
k cp site web:in/tool | tail -1

echo '# out'
mkdir -p out/there
k cp web:in/folder/site out/new/deep
k cp web:in/folder/site/ out/there --retries=3
k cp web:in/tool out/file/
k cp web:in/shortcut out/link
echo old >out/private
chmod 600 out/private
ln -s private out/alias
k cp web:in/tool out/alias
cat out/private
k cp web:in/tool out/there | tail -1
k cp web:in/tool /dev/stdout | cat
sh -c "$tree" out
