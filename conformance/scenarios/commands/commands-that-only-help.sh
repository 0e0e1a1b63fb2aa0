# The texts are each program's own, but not the exit code, nor whether they go to stdout.
h() { "$CLI" "$@" >said 2>/dev/null; echo "$* -> exit $?$(test -s said && echo ', stdout')"; }
h; h -n shop; h bogus
for group in config set rollout auth plugin certificate top 'create secret' alpha options help completion; do
  h $group; h $group bogus
done
h config -n shop
h help get; h help -n shop config view; h help config bogus
h config delete-cluster | cut -d, -f1
"$CLI" options | grep -c -e '--request-timeout'
"$CLI" help config set-cluster | grep -q -e '--embed-certs' && echo 'help is of the command'
