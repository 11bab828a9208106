// SPDX-License-Identifier: Apache-2.0
//! Correct tests on tokio's work-stealing runtime.
use std::time::Duration;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

#[tokio::test(flavor = "multi_thread")]
async fn channel_loses_nothing() {
    let (sender, mut receiver) = tokio::sync::mpsc::channel(2);
    for n in 1..=10 {
        let sender = sender.clone();
        tokio::spawn(async move { sender.send(n).await });
    }
    drop(sender);
    let mut sum = 0;
    while let Some(n) = receiver.recv().await {
        sum += n;
    }
    assert_eq!(sum, 55);
}

#[tokio::test(flavor = "multi_thread")]
async fn server_is_heard() -> std::io::Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let address = listener.local_addr()?;
    tokio::spawn(async move { listener.accept().await?.0.write_all(b"hello").await });
    let mut reply = String::new();
    let mut client = TcpStream::connect(address).await?;
    client.read_to_string(&mut reply).await?;
    assert_eq!(reply, "hello");
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn timeout_expires() {
    let never = std::future::pending::<()>();
    let waited = tokio::time::timeout(Duration::from_millis(20), never).await;
    assert!(waited.is_err());
}

#[tokio::test(flavor = "multi_thread")]
async fn process_is_heard() -> std::io::Result<()> {
    let mut echo = tokio::process::Command::new("echo");
    assert_eq!(echo.arg("hello").output().await?.stdout, b"hello\n");
    Ok(())
}
