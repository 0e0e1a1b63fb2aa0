# Match conditions, where false wins over an error, and variables, which are computed only when they are read.
no='validations: [{expression: "false"}]'
conditions() { local each n=0; for each; do printf '{name: c%s, expression: "%s"},' $((n++)) "$each"; done; }
policy met "$no, matchConditions: [$(conditions true "request.name == 'met'")]"
policy unmet "$no, matchConditions: [$(conditions true false)]"
policy outweighed "$no, matchConditions: [$(conditions 'object.a == 1' false)]"
policy error "$no, matchConditions: [$(conditions 'object.a == 1' true)]"
policy errors "$no, matchConditions: [$(conditions 'object.a == 1' 'object.b == 1' 'object.a == 1')]"
policy twice "$no, matchConditions: [$(conditions 'object.a == 1' 'object.a == 1')]"
policy ignored "$no, failurePolicy: Ignore, matchConditions: [$(conditions 'object.a == 1')]"
policy warned "$no, matchConditions: [$(conditions 'object.a == 1')]" 'validationActions: [Warn]'
policy namespace "$no, matchConditions: [$(conditions "namespaceObject.metadata.name != ''")]"
variables="variables: [{name: label, expression: object.metadata.labels.case}, {name: broken, expression: object.absent},
  {name: loud, expression: 'variables.label.upperAscii()'}, {name: worse, expression: 'variables.broken + 1'},
  {name: may, expression: \"authorizer.path('/').check('get').allowed()\"}]"
policy lazy "$variables, validations: [{expression: \"variables.loud == 'x'\", messageExpression: \"'got ' + variables.loud\"}]"
policy broken "$variables, validations: [{expression: 'variables.worse == 1'}]"
policy has "$variables, validations: [{expression: 'has(variables.label)'}, {expression: 'has(variables.broken)'}]"
policy may "$variables, validations: [{expression: '!variables.may', message: static, messageExpression: 'string(variables.may)'}]"
policy shadowed "variables: [{name: a, expression: '1'}, {name: a, expression: '2'}], validations: [{expression: 'false', messageExpression: 'string(variables.a)'}]"
in_force
for case in met unmet outweighed error errors twice ignored warned namespace lazy broken has may shadowed; do attempt $case; done
drop_policies
