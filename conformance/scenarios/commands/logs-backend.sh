# A pod with no node has an empty log, whether or not its kubelet would be verified.
quiet run web --image=web
k logs web --insecure-skip-tls-verify-backend
cli logs web --insecure-skip-tls-verify-backend -v 6 2>&1 | grep -o 'insecureSkipTLSVerifyBackend=true' | uniq
