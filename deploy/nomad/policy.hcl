# nomad acl policy apply goliash policy.hcl
# nomad acl token create -name goliash -policy goliash
namespace "*" {
  capabilities = ["list-jobs", "read-job"]
}
