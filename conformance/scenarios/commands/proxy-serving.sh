# Where proxy listens, its prefixes, and the files of --www.
serve() {
  rm -f said
  "$CLI" proxy "$@" >said 2>/dev/null &
  eventually test -s said
  address=$(sed 's/.* //' said)
  echo "proxy $*"
}
stop() { kill $!; wait $!; }
ask() {
  local path=$1; shift
  echo "  $(curl -s --path-as-is -o body -w '%{http_code} %header{location}' "$@" "http://$address$path") $path $*"
}
fetch() { curl -s -w '  %{http_code} %{content_type}\n' "http://$address$1" "${@:2}"; }
mkdir -p site/docs 'site/a <b>'
echo secret >outside
echo '<p>docs</p>' >site/docs/index.html
echo 'p {}' >site/main.css
echo 0123456789 >site/NOTES
ln -s main.css site/link.css

serve -p 0 --api-prefix=/custom --www=site
for path in /custom/version /custom/ /custom /version "/custom/api/v1/namespaces/$NS/pods/web/exec"; do ask "$path"; done
for path in /static /static/docs '/static/docs?a=b' /static/docs/index.html /static/main.css/ /static/absent \
  /static/../outside /static/%2e%2e/outside /static/..%2foutside; do ask "$path"; done
for path in / /docs/ /main.css /link.css /NOTES /absent; do fetch "/static$path"; done
fetch /static/NOTES -r 2-4
fetch /static/NOTES -r -3
ask /static/NOTES -r 50-
ask /static/NOTES -H 'If-Modified-Since: Fri, 01 Jan 2100 00:00:00 GMT'
stop

# A prefix that begins with /api is not taken off.
serve --port=0 --address=localhost --api-prefix=/api/ -w site -P /
cat said
for path in /api/v1 /apis /api /NOTES; do ask $path; done
stop

serve --unix-socket=socket
cat said
stat -c %a socket
address=localhost
ask /version --unix-socket socket
stop
serve -u socket
address=localhost
ask /version --unix-socket socket
stop

k proxy --unix-socket=socket --port=0
k proxy --unix-socket=outside
k proxy --port=65536
cat outside

# The path in a server's URL is left out, unless it is asked for.
server=$(cli config view --minify -o 'jsonpath={.clusters[0].cluster.server}')
for flag in --append-server-path=false --append-server-path; do
  serve --port=0 --server="$server/apis" $flag >/dev/null
  ask /version
  ask /apps/v1
  stop
done
