//! The manifests, on a real API server with its job controller. There is no node, so the pods are
//! made and admitted, and never run.

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use supervisor::Conversation;

use super::host::{Host, check_listeners, output, wait_for};
use xtask::child::{printed, succeed};
use xtask::workspace::{read, root};

/// Each manifest, and the name of its CronJob.
const MANIFESTS: [(&str, &str); 2] =
    [("kubernetes.yaml", "t27-lab"), ("kubernetes-cover.yaml", "cover-lab")];

const APPLY: &str = "kubectl apply --validate=strict --warnings-as-errors --filename=-";

pub(super) fn run(host: &Host) -> Result<String> {
    let _servers = start(host)?;
    // The strictest of the Pod Security Standards.
    succeed(&host.job(
        "kubectl label namespace default pod-security.kubernetes.io/enforce=restricted \
         pod-security.kubernetes.io/warn=restricted",
    ))?;
    for (file, name) in MANIFESTS {
        let manifest = read(&root().join("docs/lab").join(file))?;
        let misspelt = host.job(APPLY).stdin(manifest.replace("timeZone:", "timezone:")).run()?;
        ensure!(printed(&misspelt).contains("unknown field"), "the server takes a misspelt field");
        succeed(&host.job(APPLY).stdin(manifest))?;
        succeed(&host.job(&format!("kubectl create job --from=cronjob/{name} {name}-now")))?;
        check_pods(host, &format!("{name}-now"))?;
    }
    check_listeners()?;
    let version = get(host, "--raw /version")?["gitVersion"].to_string();
    Ok(format!("the server, {version}, accepts each manifest, and admits a pod for each worker"))
}

fn start(host: &Host) -> Result<[Conversation; 3]> {
    let token = output(&host.job("openssl rand -hex 16"))?;
    host.write("tokens", format!("{},admin,admin,system:masters\n", token.trim()))?;
    succeed(&host.job("openssl genrsa -out accounts.key 2048"))?;
    let cluster =
        json!({"server": "https://127.0.0.1:6443", "certificate-authority": "certs/apiserver.crt"});
    let config = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "lab",
        "clusters": [{"name": "lab", "cluster": cluster}],
        "users": [{"name": "lab", "user": {"token": token.trim()}}],
        "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab"}}],
    });
    host.write("kubeconfig", config.to_string())?;

    let etcd = host.serve(
        "etcd --data-dir=etcd --listen-client-urls=http://127.0.0.1:2379 \
         --advertise-client-urls=http://127.0.0.1:2379 --listen-peer-urls=http://127.0.0.1:2380",
    )?;
    let api = host.serve(
        "kube-apiserver --etcd-servers=http://127.0.0.1:2379 --bind-address=127.0.0.1 \
         --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --cert-dir=certs \
         --token-auth-file=tokens --service-account-issuer=https://127.0.0.1 \
         --service-account-key-file=accounts.key --service-account-signing-key-file=accounts.key \
         --service-cluster-ip-range=10.0.0.0/24",
    )?;
    host.await_success("kubectl get namespace default")?;
    let controllers = host.serve(
        "kube-controller-manager --kubeconfig=kubeconfig --secure-port=0 --leader-elect=false \
         --controllers=job,serviceaccount",
    )?;
    host.await_success("kubectl get serviceaccount default")?;
    Ok([controllers, api, etcd])
}

/// The script needs SHARDS + 1 workers at once, each with its index and with the one RUN_ID.
fn check_pods(host: &Host, job: &str) -> Result<()> {
    let made = get(host, &format!("job {job} --output=json"))?;
    let shards =
        variable(&made["spec"]["template"], "SHARDS")["value"].as_str().unwrap_or_default();
    let workers = shards.parse::<usize>()? + 1;
    for key in ["completions", "parallelism"] {
        ensure!(made["spec"][key] == workers, "the {key} of {job} is not SHARDS + 1");
    }
    let pods = wait_for("the pods", || {
        let listed = get(host, &format!("pods --selector=job-name={job} --output=json"))?;
        Ok(listed["items"].as_array().filter(|pods| pods.len() == workers).cloned())
    })?;
    let of_all = |name| pods.iter().map(|pod| from_label(pod, name)).collect::<Vec<_>>();
    ensure!(
        of_all("RUN_ID").iter().all(|id| **id == made["metadata"]["uid"]),
        "RUN_ID is not the UID"
    );
    let indices = of_all("JOB_COMPLETION_INDEX");
    let has = |index: usize| indices.contains(&&Value::from(index.to_string()));
    ensure!((0..workers).all(has), "the pods have the indices {indices:?}");
    Ok(())
}

fn variable<'a>(pod: &'a Value, name: &str) -> &'a Value {
    let mut variables = pod["spec"]["containers"][0]["env"].as_array().into_iter().flatten();
    variables.find(|it| it["name"] == name).unwrap_or(&Value::Null)
}

/// The value that a node would give a variable that stands for a label.
fn from_label<'a>(pod: &'a Value, name: &str) -> &'a Value {
    let path = variable(pod, name)["valueFrom"]["fieldRef"]["fieldPath"].as_str();
    let label = path.and_then(|it| it.strip_prefix("metadata.labels['")?.strip_suffix("']"));
    &pod["metadata"]["labels"][label.unwrap_or_default()]
}

fn get(host: &Host, what: &str) -> Result<Value> {
    Ok(serde_json::from_str(&output(&host.job(&format!("kubectl get {what}")))?)?)
}
