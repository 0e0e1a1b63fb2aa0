# A patch may be a list of numbers, as kube sends it, or base64 with line breaks; and an answer may end with its connection.
sed 's/isinstance(response.get("patch"), list)/False/; /"Content-Length", str/d; /protocol_version/d' "$WEBHOOK" >plain
chmod +x plain
WEBHOOK=$PWD/plain
webhook
echo '{allowed: true}' >m.jq
hook Mutating m '{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [secrets]}'
for encoding in explode '@base64 | .[:20] + "\n" + .[20:]'; do
  echo "{allowed: true, warnings: [null], status: null, patchType: \"JSONPatch\",
    patch: ([{op: \"add\", path: \"/metadata/labels\", value: {a: \"b\"}}] | tojson | $encoding)}" >m.jq
  k create secret generic a --dry-run=server -o jsonpath='{.metadata.labels}{"\n"}'
done
