# One expression may cost a million, a binding's validations with their messages ten, its annotations ten more, and its
# match conditions two and a half. Asking the authorizer costs 350,000.
ask="authorizer.path('/').check('get').allowed()"
times() { local n; for ((n = 0; n < $1; n++)); do printf '%s,' "${2//#/$n}"; done; }
twice="{expression: \"$ask && $ask\"}"
# This costs some 810,000, and needs no authorizer.
text=$(printf '%3000s' | tr ' ' x)
variables="variables: [{name: text, expression: \"'$text' + object.kind\"}, {name: ask, expression: \"$ask && $ask\"}]"
dear="string([1, 2, 3, 4, 5, 6, 7, 8, 9].all(n, variables.text.contains(variables.text)))"
policy expression "validations: [{expression: \"$ask && $ask && $ask\"}]"
policy within "validations: [$(times 14 "$twice")]"
policy beyond "validations: [{expression: 'false'}, $(times 15 "$twice")]"
policy ignored "failurePolicy: Ignore, validations: [{expression: 'false'}, $(times 15 "$twice")]"
policy once "$variables, validations: [$(times 20 '{expression: "variables.ask == true"}')]"
policy messages "$variables, validations: [$(times 14 "$twice") {expression: 'true', messageExpression: '$dear'}]"
policy messages-ignored "$variables, failurePolicy: Ignore, validations: [$(times 14 "$twice") {expression: 'false', messageExpression: '$dear'}]"
policy annotations-within "$variables, validations: [$(times 14 "$twice")], auditAnnotations: [$(times 11 "{key: a#, valueExpression: '$dear'}")]"
policy annotations "$variables, validations: [{expression: 'false'}], auditAnnotations: [$(times 14 "{key: a#, valueExpression: '$dear'}")]" 'validationActions: [Warn]'
policy conditions-within "validations: [{expression: 'false'}], matchConditions: [$(times 7 "{name: c#, expression: \"$ask\"}")]"
policy conditions "validations: [{expression: 'false'}], matchConditions: [{name: first, expression: 'false'}, $(times 8 "{name: c#, expression: \"$ask\"}")]"
in_force
for case in expression within beyond ignored once messages messages-ignored annotations-within annotations conditions-within conditions; do
  attempt $case
done
drop_policies
