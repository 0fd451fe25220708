// Loading libgcc for its unwinder would be a twelfth of a hook's time.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle")]
#[expect(unsafe_code, reason = "it declares nothing")]
unsafe extern "C" {}

fn main() -> std::process::ExitCode {
    // ONNX Runtime, which some models need, reports to its maker unless it finds this in the environment.
    #[expect(unsafe_code, reason = "no other thread exists yet")]
    unsafe {
        std::env::set_var("ORT_DISABLE_TELEMETRY", "1");
    }
    tenter::internal::main()
}
