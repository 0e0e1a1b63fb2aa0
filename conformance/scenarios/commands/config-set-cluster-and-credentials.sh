# What each flag stores, and what it displaces. Only files in the scenario's own folder are touched.
export KUBECONFIG=kube/config
c() { "$CLI" config "$@" 2>/dev/null || echo "exit $?"; }
refused() { "$CLI" config "$@" >/dev/null 2>&1; echo "exit $?"; }
shown() { sed "s|$PWD|PWD|" "$KUBECONFIG"; }
mkdir -p kube/certs; echo authority >kube/certs/ca; echo certificate >me.crt; echo key >me.key
c set-cluster z --server=https://127.0.0.1:1 --tls-server-name=inner --proxy-url=socks5://127.0.0.1:2
c set-cluster near --certificate-authority=kube/../kube/certs/ca
c set-cluster far --insecure-skip-tls-verify
c set-cluster 1 --certificate-authority kube/certs/ca --embed-certs
shown; stat -c %a kube/config
c set-cluster z --server=https://127.0.0.1:3 --proxy-url=
c set-cluster far --certificate-authority=me.crt --insecure-skip-tls-verify=false
c set-cluster near --insecure-skip-tls-verify=true
c set-cluster 1 --certificate-authority=kube
shown
c set-cluster x --embed-certs
c set-cluster x --embed-certs --certificate-authority=absent
c set-cluster x --insecure-skip-tls-verify --certificate-authority=me.crt
c set-cluster ''
c set-cluster x -s https://127.0.0.1:1
c set-context x -n shop
refused set-cluster
c unset clusters

c set-credentials files --client-certificate=me.crt --client-key=kube/certs/ca
c set-credentials embedded --client-certificate=me.crt --client-key=me.key --embed-certs
c set-credentials basic --token=t; c set-credentials basic --username=ann --password='no: #'
c set-credentials bearer --username=ann --password=p; c set-credentials bearer --token=t
c set-credentials oidc --auth-provider=oidc --auth-provider-arg=client-id=a,client-secret=b --auth-provider-arg=url=c=d
c set-credentials bare --auth-provider=oidc
c set-credentials none --exec-arg=a --auth-provider-arg=a=b
c set-credentials exec --exec-command=./bin/../login --exec-api-version=client.authentication.k8s.io/v1beta1 \
  --exec-arg='"a,b",c' --exec-env=A=1,2 --exec-provide-cluster-info
shown
c set-credentials embedded --client-key=me.key
c set-credentials bearer --token=
c set-credentials oidc --auth-provider=oidc --auth-provider-arg=client-secret-
c set-credentials bare --auth-provider-arg=a=b; c set-credentials bare --auth-provider=other
c set-credentials exec --exec-arg= --exec-env=A= --exec-env=B=
c view --raw -o 'jsonpath={.users[?(@.name=="exec")]}{"\n"}'
c set-credentials exec --exec-env=A- --exec-env=B- --exec-provide-cluster-info=false --exec-api-version=
shown
c view -o json | jq -c '.users[0]'
c set-credentials x --token=t --password=p
c set-credentials x --embed-certs
c set-credentials x --embed-certs --client-key=absent
c set-credentials x --exec-command=login '--exec-arg={"a":1}'
refused set-credentials x --exec-env=A
refused set-credentials x --auth-provider-arg==1
c get-users stray
