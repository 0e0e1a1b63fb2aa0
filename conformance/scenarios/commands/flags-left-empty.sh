# A flag that an unset variable leaves empty counts as left out, a list is a row of CSV, and a Boolean has Go's spellings.
made() { k create "$@" --dry-run=client -o 'jsonpath={.data}{.rules}{.roleRef}{..restartPolicy}{..containers}{"\n"}' | grep -v '^! '; }
echo one >'a,b'
echo A=1 >env
made configmap map --from-file= --from-env-file= --from-literal=a=b
made configmap map --from-file='"key=a,b",env'
made configmap map --from-file= --from-env-file=env
made configmap map --from-file=env --from-env-file=env
made secret docker-registry login --from-file= --docker-username=ann --docker-password=word
made deployment web --image= --image=web --port=-1
made job once --image=web --from=
made job once --image=web --from=cronjob/nightly
made cronjob nightly --image=web --schedule=@daily --restart=
made role reader --verb= --resource=pods
made clusterrole reader --verb=get --resource=pods --aggregation-rule= --non-resource-url=
made clusterrole reader --verb=get --aggregation-rule=a=b
made rolebinding readers --role=reader --clusterrole=
made rolebinding readers --role=
quiet create serviceaccount robot --field-manager= --save-config
show '.metadata.managedFields[].manager' serviceaccount robot --show-managed-fields
k create token robot --bound-object-kind= --bound-object-name= -o 'jsonpath={.spec.boundObjectRef}{"\n"}'
k create token robot --audience= | grep -v '^! '

echo '{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"map"},"odd":1}' >'a,b.json'
k create -f '"a,b.json"' --validate=False --dry-run=True
k create -f '"a,b.json"' --validate=1 | grep -v '^! '
k create -f '"a,b.json"' --validate=0 --dry-run=F
k delete configmap map --cascade=TRUE
