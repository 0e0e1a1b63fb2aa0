# A wait for a name outlasts its object, however that was chosen; a wait for deletion ends with the object.
quiet create configmap gate --from-literal=state=shut
quiet label configmap gate set=gates
k wait configmap -l set=gates --for='jsonpath={.data.state}=open' --timeout=40s &
waiting=$!
sleep 5
quiet delete configmap gate
quiet create configmap gate --from-literal=state=open
wait $waiting

k wait configmap/gate --for=delete --timeout=40s &
waiting=$!
sleep 5
quiet delete configmap gate
quiet create configmap gate
wait $waiting

k wait configmap/gate --for=condition=Open --timeout=8s &
waiting=$!
sleep 5
quiet delete configmap gate
wait $waiting
