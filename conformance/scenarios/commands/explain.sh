# Explain wraps descriptions, names types, and finds resources.
define '{type: object, required: [size], description: "A first paragraph that is long enough to be broken at a space, and then to be broken once more, since it goes on and on  with two spaces.\n\nOptions:\n- one\nstill one\n2. two\n    indented   code\nhttps://example.test/a/very/long/word/that/fits/on/no/line/at/all/however/hard/one/tries/to/fit it, né à 100%",
  properties: {size: {type: integer, enum: [1, 20, 3000000], description: "How\r\nbig."}, port: {x-kubernetes-int-or-string: true},
    mode: {type: string, nullable: true, enum: [a, null]}, free: {type: object, description: Anything., x-kubernetes-preserve-unknown-fields: true},
    a.b: {type: boolean}, tags: {type: object, description: The map., additionalProperties: {type: string, description: A value.}},
    parts: {type: array, description: The list., items: {type: object, description: An item., required: [id], properties: {id: {type: number}}}}}}'
eventually cli explain "things.$G.spec"
explain() { echo "> $*"; k explain "$@"; }
for path in spec spec.size spec.port spec.free spec.tags spec.parts spec.parts.id.beyond 'spec.a\.b' spec.absent; do
  explain "things.$G.$path"
done
explain "things.$G.spec." --recursive --output plaintext
fields() { echo "> $*"; k explain "$@" --recursive | grep -E '^(GROUP|KIND|VERSION|FIELD|exit)|	<' | sed 's/ -required-//'; }
fields deploy.spec.strategy
fields deployments.apps.spec.selector
fields Pod.spec.containers.resources
fields svc.spec.ports
k explain pods.absent -o plaintext-openapiv2 | tail -1
fields hpa.spec --api-version autoscaling/v1
fields crd.spec.versions.schema.openAPIV3Schema | wc -l
fields crd.spec.versions.schema.openAPIV3Schema.not | wc -l
fields deployments.apps..spec.strategy
fields deploy.spec..strategy
explain .pods
fields deployment.apps
explain hpa --api-version autoscaling/v9
explain 'pods.spec.containers[0]'
explain pods -o yaml
explain pods services
explain nonsense
explain
quiet delete crd "things.$G" --wait=false
