# What each built-in signer refuses, and which fault it names first.
request() { openssl req -new -newkey ed25519 -nodes -keyout key -out request -subj "$1" ${2:+-addext "subjectAltName=$2"} 2>/dev/null; }
# ask NAME SIGNER USAGES [FIELDS]: submits the file `request`.
ask() { quiet create -f - <<Y
apiVersion: certificates.k8s.io/v1
kind: CertificateSigningRequest
metadata: {name: $NS-$1, labels: {scenario: $NS}}
spec: {signerName: $2, usages: [$3], request: $(base64 -w0 request), ${4:-}}
Y
}
decide() {
  show ".status.conditions = [{type: \"$2\", status: \"True\"}]" csr "$NS-$1" |
    quiet replace --raw "/apis/certificates.k8s.io/v1/certificatesigningrequests/$NS-$1/approval" -f -
}
try() {
  request "$3" "${4:-}"; ask $((++n)) "kubernetes.io/$1" "$2"; decide $n Approved
  await '.status.certificate != null or any(.status.conditions[]; .type == "Failed")' csr "$NS-$n" >/dev/null
  echo "$*: $(show '.status | [.certificate != null, (.conditions[1:][] | .type, .status, .reason, .message)]' csr "$NS-$n" | jq -c .)"
}
node=/O=system:nodes/CN=system:node:a
try kube-apiserver-client 'digital signature' /CN=ann
try kube-apiserver-client 'client auth, cert sign, any' /CN=ann
try kube-apiserver-client 'signing' /CN=ann
try kube-apiserver-client 'client auth' /CN=ann DNS:a.test,email:a@a.test
for signer in kube-apiserver-client-kubelet kubelet-serving; do
  try $signer 'any' /O=yard/CN=ann email:a@a.test
  try $signer 'any' /O=system:nodes/O=yard/CN=system:node:a
  try $signer 'any' /O=system:nodes/CN=ann
  try $signer 'any' /O=system:nodes/CN=ann DNS:a.test
  try $signer 'any' /O=system:nodes/CN=ann URI:spiffe://a/b,IP:10.0.0.1,email:a@a.test,DNS:a.test
  try $signer 'any' /O=system:nodes/CN=ann URI:spiffe://a/b,IP:10.0.0.1,email:a@a.test
  try $signer 'any' /O=system:nodes/CN=ann URI:spiffe://a/b,IP:10.0.0.1
  try $signer 'any' /O=system:nodes/CN=ann URI:spiffe://a/b
done
try kube-apiserver-client-kubelet 'digital signature, server auth' /O=system:nodes/CN=ann
try kube-apiserver-client-kubelet 'digital signature, client auth' /O=system:nodes/CN=ann
try kube-apiserver-client-kubelet 'client auth' $node
try kubelet-serving 'digital signature, server auth' /O=system:nodes/CN=ann DNS:a.test
try kubelet-serving 'digital signature, server auth, client auth' $node DNS:a.test
try kubelet-serving 'digital signature, server auth' $node IP:10.0.0.1
try kubelet-serving 'server auth, key encipherment, digital signature' $node DNS:a.test

# A denied request, a pending one and another signer's are left alone.
request /CN=ann
ask denied kubernetes.io/kube-apiserver-client 'client auth'; decide denied Denied
ask pending kubernetes.io/kube-apiserver-client 'client auth'
ask foreign example.com/signer 'client auth'; decide foreign Approved
ask legacy kubernetes.io/legacy-unknown 'client auth'
try kube-apiserver-client 'client auth' /CN=ann
cli get csr "$NS-denied" "$NS-pending" "$NS-foreign" --no-headers | awk '{print $1, $NF}'
quiet delete csr -l "scenario=$NS"
