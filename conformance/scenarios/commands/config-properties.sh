# `config set` and `unset`. An entry's name runs up to the first word that names a field.
export KUBECONFIG=own
c() { "$CLI" config "$@" 2>/dev/null || echo "exit $?"; }
c unset current-context; test -e own || echo "no file is made for no change"
c set preferences.colors true
c set current-context nowhere
c set clusters.shop.example.test.server https://127.0.0.1:1
c set clusters.server.disable-compression 1
c set clusters.server.certificate-authority /etc/../ca
c set contexts.work.namespace 007
c set users.ann.act-as bob
c set users.ann.client-key-data eHg=
c set users.ann.client-certificate-data 'not base64' --set-raw-bytes
c set kind Other
cat own
for faulty in 'users.ann.client-key-data zz' 'users.ann.as bob' 'users.ann.exec.command x' 'users.ann.act-as-groups g' \
  'clusters.a.server.server x' 'clusters.server.disable-compression yes' 'clusters x' 'preferences x' 'bogus x'; do
  c set $faulty
done
c set current-context ''
c unset users.absent
c unset users.absent.token
c unset users.ann.exec.command
c unset bogus
c unset ''
c unset users.ann.act-as
c unset clusters.server.disable-compression
c unset clusters.shop.example.test.server
c unset contexts
c unset preferences.colors
c unset current-context
cat own
c unset clusters.shop.example.test
c get-clusters
