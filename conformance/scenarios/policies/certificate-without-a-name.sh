# A good certificate that has no common name counts as none, whatever its groups.
cli config view --raw --minify --flatten -o json |
  jq '.users[0].user = {"client-certificate": "certificate", "client-key": "key"}' >holder
openssl req -new -nodes -keyout key -out request -newkey ed25519 -subj /O=dev 2>/dev/null
quiet create -f - <<Y
apiVersion: certificates.k8s.io/v1
kind: CertificateSigningRequest
metadata: {name: $NS}
spec: {signerName: kubernetes.io/kube-apiserver-client, usages: [client auth], request: $(base64 -w0 request)}
Y
show '.status.conditions = [{type: "Approved", status: "True"}]' csr "$NS" |
  quiet replace --raw "/apis/certificates.k8s.io/v1/certificatesigningrequests/$NS/approval" -f -
await '.status.certificate != null' csr "$NS"
show .status.certificate csr "$NS" | jq -j @base64d >certificate
token=$(cli create token default)
KUBECONFIG=holder k get --raw /api/v1/nodes
KUBECONFIG=holder k get --raw /api/v1/nodes --token "$token"
KUBECONFIG=holder k get --raw /livez --token bad
KUBECONFIG=holder k get --raw /livez; echo
quiet delete csr "$NS"
