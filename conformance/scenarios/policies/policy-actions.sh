# Deny, Warn and Audit, and what the failure policy makes of errors under each.
two='validations: [{expression: "false", message: one}, {expression: "true"}, {expression: "false", message: two}]'
error='validations: [{expression: "object.absent == 1", reason: Forbidden}, {expression: "false", message: after}]'
annotation='auditAnnotations: [{key: a, valueExpression: "string(object.absent)"}]'
policy warn "$two" 'validationActions: [Warn]'
policy audit "$two" 'validationActions: [Audit]'
policy both "$two" 'validationActions: [Audit, Deny]'
policy error "$error"
policy error-ignored "$error, failurePolicy: Ignore"
policy error-warned "$error" 'validationActions: [Warn]'
policy error-audited "$error" 'validationActions: [Audit]'
policy lines 'validations: [{expression: "1 >\n 2"}, {expression: "false", message: "a \"b\" \\ é"}]' 'validationActions: [Warn]'
policy annotated 'auditAnnotations: [{key: a, valueExpression: "string(object.kind)"}, {key: b, valueExpression: "null"}]'
policy annotation "$annotation" 'validationActions: [Audit]'
policy annotation-warned "$annotation, $two" 'validationActions: [Warn]'
policy annotation-second "$annotation, $two"
policy annotation-ignored "$annotation, failurePolicy: Ignore"
policy annotation-authorizer "auditAnnotations: [{key: a, valueExpression: \"authorizer.path('/').check('get').reason()\"}]"
policy annotation-type "failurePolicy: Ignore, auditAnnotations: [{key: a, valueExpression: \"(['a'] + dyn([1]))[1]\"}]"
# A denial does not silence the warnings of another policy.
same='matchConstraints: {objectSelector: {matchLabels: {case: mixed}}, resourceRules: [{operations: ["*"], apiGroups: ["*"], apiVersions: ["*"], resources: ["*"]}]}'
policy mixed-a "$same, $two"
policy mixed-b "$same, $two" 'validationActions: [Warn]'
in_force
for case in warn audit both error error-{ignored,warned,audited} lines annotated annotation annotation-{warned,second,ignored,authorizer,type} mixed; do
  attempt $case
done
drop_policies
