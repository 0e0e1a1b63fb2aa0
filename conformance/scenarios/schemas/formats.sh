# Which texts have the formats date-time, duration and byte, and what a rule reads in them.
shown() { echo "{type: string, format: $1, x-kubernetes-validations: [{rule: self != self, messageExpression: \"$2\"}]}"; }
define "{type: object, properties: {
  time: {type: string, format: date-time}, byte: {type: string, format: byte}, duration: {type: string, format: duration},
  timeRead: $(shown date-time 'string(self)'),
  durationRead: $(shown duration 'string(self)'),
  byteRead: $(shown byte "'%x'.format([self])")}}"
eventually cli get "things.$G"
try() {
  local field=$1 text; shift
  for text; do echo "$field '$text':"; thing a "{$field: '$text'}" | k create --dry-run=server -f - | grep -v 'not checked'; done
}
try time 9999-12-31T23:59:59Z 0000-01-01T00:00:00Z 2024-01-01t10:00:00z 2024-01-01T10:00:00{.1234567891Z,x5Z,+99:99,Ztail} \
  2024-01-01T10:00:00{,+0200,+02,.Z,'Z[UTC]'} 2024-01-01T{10:00Z,23:59:60Z,24:00:00Z,1:00:00Z,100000Z} 2024-02-30T10:00:00Z
try timeRead 9999-12-31T23:59:59Z 9999-12-31T23:59:59-23:00 2024-01-01T10:00:00,5+01:00
try duration '' 1 1mo 1y 1:30:00 99999999999999999999d
try durationRead 0 -1.5h -1d 1.5d 1H '1h foo' '2 wk 3 Days 4hrs' 1y2d P1DT2H '5 millis' 1µS 300000w
try byte '' YR== +/+/ YQ YQ= -_-_ YQ==YQ==
try byteRead YR== YWJj +/+/ YWJjY/==
quiet delete crd "things.$G"
