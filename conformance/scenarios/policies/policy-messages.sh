# What a denial says: the message expression, else the message, else the expression. The first failure is the one named.
no='expression: "false"'
policy plain 'validations: [{expression: "  1 > 2 "}]'
policy lines 'validations: [{expression: "1 >\n 2"}]'
policy message "validations: [{$no, message: ' not so '}]"
policy computed "validations: [{$no, message: static, messageExpression: \"' no ' + object.metadata.name + ' '\"}]"
policy blank "validations: [{$no, message: static, messageExpression: \"' '\"}]"
policy broken "validations: [{$no, message: static, messageExpression: \"'a' + object.absent\"}]"
policy bare "validations: [{$no, messageExpression: \"'a' + object.absent\"}]"
policy newline "validations: [{$no, message: static, messageExpression: \"'a\\\\nb'\"}]"
policy return "validations: [{$no, message: static, messageExpression: \"'a\\\\rb'\"}]"
policy long "validations: [{$no, message: static, messageExpression: \"'$(printf '%5121s' | tr ' ' x)'\"}]"
policy longest "validations: [{$no, message: static, messageExpression: \"'$(printf '%5120s' | tr ' ' x)'\"}]"
policy forbidden "validations: [{$no, reason: Forbidden}]"
policy large "validations: [{$no, reason: RequestEntityTooLarge}]"
policy first "validations: [{expression: 'true'}, {$no, message: second, reason: Forbidden}, {$no, message: third}]"
policy passes "validations: [{expression: 'true', messageExpression: \"'a' + object.absent\"}]"
in_force
for case in plain lines message computed blank broken bare newline return long longest forbidden large first passes; do
  attempt $case | tr '\r' R | tr -s x
done
echo '{"apiVersion": "v1", "kind": "Secret", "metadata": {"generateName": "a-", "labels": {"case": "forbidden"}}}' |
  k create -f - | sed 's/"a-[a-z0-9]\{5\}"/"a-*"/'
drop_policies
