# A change goes to the file that has the entry, and what is new to the first file that exists, or else the last.
c() { "$CLI" config "$@" 2>/dev/null || echo "exit $?"; }
both() { tail -n +1 sub/one two; }
export KUBECONFIG=absent:two
c set-context shared --cluster=second
c set-context work --user=ann
c set-cluster shop --server=https://127.0.0.1:1
c set clusters.shop.certificate-authority "$PWD/ca" >/dev/null
c set-credentials ann --token=t
c use-context work
c set-context shared --cluster=first --kubeconfig=sub/one
ln -s sub/one link; chmod 640 sub/one
export KUBECONFIG=absent:link:two
c set-cluster shop --tls-server-name=inner
c set-credentials bob
c rename-context work renamed
both
c rename-context renamed shared
c rename-context absent other
c rename-context renamed ''
c delete-context shared
c get-contexts
c delete-context renamed
c delete-cluster shop
c delete-user ann
c delete-user ann
c delete-cluster absent
c delete-context shared other >/dev/null; c get-contexts -o name
c unset current-context; c current-context
both
ls -d absent ./*.lock 2>/dev/null; stat -c '%F %a' link sub/one

# A file that a person wrote reads the same after a change, whatever its layout.
export KUBECONFIG=mine
printf '\xef\xbb\xbf' >mine
sed 's/$/\r/' >>mine <<'Y'
# mine
users: null
clusters:
  - name: z
    cluster: &shared {server: "https://127.0.0.1:1", tls-server-name: inner}
  - {name: same, cluster: *shared}
  - name: merged
    cluster:
      <<: *shared
      proxy-url: http://127.0.0.1:2
Y
c set-cluster z --server=https://127.0.0.1:3
c set-credentials ann --token=t
c set-context new --cluster=z
c view --raw
