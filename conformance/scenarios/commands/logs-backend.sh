# A pod with no node has an empty log, whether or not its kubelet would be verified.
quiet run web --image=web
k logs web --insecure-skip-tls-verify-backend
cli logs web --insecure-skip-tls-verify-backend -v 6 2>&1 | grep -o 'insecureSkipTLSVerifyBackend=true' | uniq
# A script's unset variable leaves an empty time, and zero is no age.
k logs web --since-time= --since=1m
k logs web --since-time=2020-01-01T00:00:00Z --since=0s
k logs web --since-time=2020-01-01T00:00:00Z --since=1s
k logs web --max-log-requests=0 --follow
k logs web --pod-running-timeout=0s
