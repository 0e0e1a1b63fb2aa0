# A kubelet's request for a client certificate is approved for it, once its requester has the right.
request() { openssl req -new -newkey ed25519 -nodes -keyout key -out request -subj "$1" ${2:+-addext "subjectAltName=$2"} 2>/dev/null; }
# ask NAME SIGNER USAGES [FIELDS]: submits the file `request`.
ask() { quiet create "${as[@]}" -f - <<Y
apiVersion: certificates.k8s.io/v1
kind: CertificateSigningRequest
metadata: {name: $NS-$1, labels: {scenario: $NS}}
spec: {signerName: $2, usages: [$3], request: $(base64 -w0 request), ${4:-}}
Y
}
bind() { quiet create clusterrolebinding "$NS-$1" --clusterrole "$2" --group "$NS-$1"; }
may() { eventually cli auth can-i create "$2" --as someone --as-group "$NS-$1"; }
outcome() {
  await '.status.certificate != null' csr "$NS-$1"
  show '[.status.conditions[] | [.type, .status, .reason, .message]]' csr "$NS-$1" | jq -c .
}
kubelet=kubernetes.io/kube-apiserver-client-kubelet roles=system:certificates.k8s.io:certificatesigningrequests
bind askers system:node-bootstrapper; bind renewers $roles:selfnodeclient
may askers certificatesigningrequests

request /O=system:nodes/CN=system:node:a
as=(--as joiner --as-group "$NS-askers" --as-group "$NS-joiners")
ask joining $kubelet 'digital signature, client auth'
as=(--as system:node:b --as-group "$NS-askers" --as-group "$NS-renewers")
ask another $kubelet 'digital signature, client auth'
as=(--as system:node:a --as-group "$NS-askers" --as-group "$NS-renewers")
ask usage $kubelet 'client auth'
ask signer kubernetes.io/kube-apiserver-client 'digital signature, client auth'
ask own $kubelet 'digital signature, key encipherment, client auth'
outcome own
cli get csr -l "scenario=$NS" --no-headers | awk '{print $1, $NF}'

bind joiners $roles:nodeclient
outcome joining
quiet delete csr -l "scenario=$NS"
quiet delete clusterrolebinding "$NS-askers" "$NS-renewers" "$NS-joiners"
