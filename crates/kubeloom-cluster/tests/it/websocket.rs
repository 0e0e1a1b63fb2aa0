//! Watches over WebSocket.
