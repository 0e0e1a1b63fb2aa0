# What a rule reads in a text that was stored before its field had the format date or date-time.
define '{type: object, properties: {date: {type: string}, date-time: {type: string}}}'
eventually cli get "things.$G"
TEXTS=('' 2024-01-02 2024-01-02T10:00 2024-01-02T10:00:00{,.5,Z,+0200})
for index in "${!TEXTS[@]}"; do
  for format in date date-time; do thing "$format$index" "{$format: '${TEXTS[index]}'}" | quiet create -f -; done
done
fixed() { echo "$1: {type: string, format: $1, x-kubernetes-validations: [{rule: self == oldSelf, messageExpression: string(oldSelf)}]}"; }
define "{type: object, properties: {$(fixed date), $(fixed date-time)}}"
is_checked() { ! thing probe '{date: never}' | cli create --dry-run=server -f -; }
eventually is_checked
# Go's reason is left out.
change() { k patch "things.$G" "$1$index" --type merge -p "{\"spec\": {\"$1\": \"$2\"}}" | sed 's/: parsing time .* evaluating/ evaluating/'; }
for index in "${!TEXTS[@]}"; do
  change date 2030-01-01
  change date-time 2030-01-01T00:00:00Z
done
quiet delete crd "things.$G"
