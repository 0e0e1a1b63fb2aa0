//! Verifies RSA signatures, in both encodings of RFC 8017.

use ring::digest::{Algorithm, digest};
use x509_parser::num_bigint::BigUint;
use x509_parser::prelude::FromDer;
use x509_parser::public_key::RSAPublicKey;

const MIN_BITS: u64 = 1024;
/// Upstream has no bound. The work grows with the square of the size, and a request may hold megabytes.
const MAX_BITS: u64 = 16_384;

pub struct Key {
    modulus: BigUint,
    exponent: BigUint,
}

impl Key {
    pub fn parse(der: &[u8]) -> Result<Self, String> {
        const INVALID: &str = "x509: invalid RSA public key";
        let (_, key) = RSAPublicKey::from_der(der).map_err(|_| INVALID)?;
        let [modulus, exponent] = [key.modulus, key.exponent].map(BigUint::from_bytes_be);
        match modulus.bits() {
            bits if bits < MIN_BITS => Err(format!(
                "crypto/rsa: {bits}-bit keys are insecure (see https://go.dev/pkg/crypto/rsa#hdr-Minimum_key_size)"
            )),
            bits if bits > MAX_BITS => Err(format!("an RSA key may have at most {MAX_BITS} bits, not {bits}")),
            _ if modulus.bit(0) && exponent.bit(0) && (2..32).contains(&exponent.bits()) => {
                Ok(Self { modulus, exponent })
            }
            _ => Err(INVALID.into()),
        }
    }

    /// The whole of the expected block is built and compared, so nothing can hide in its padding.
    pub fn signed_pkcs1(&self, hash: &'static Algorithm, message: &[u8], signature: &[u8]) -> bool {
        let Some(block) = self.open(signature, self.modulus.bits()) else { return false };
        // The DER of a `DigestInfo`, up to the digest.
        let head: &[u8] = match hash.output_len() {
            20 => b"\x30\x21\x30\x09\x06\x05\x2b\x0e\x03\x02\x1a\x05\x00\x04\x14",
            32 => b"\x30\x31\x30\x0d\x06\x09\x60\x86\x48\x01\x65\x03\x04\x02\x01\x05\x00\x04\x20",
            48 => b"\x30\x41\x30\x0d\x06\x09\x60\x86\x48\x01\x65\x03\x04\x02\x02\x05\x00\x04\x30",
            _ => b"\x30\x51\x30\x0d\x06\x09\x60\x86\x48\x01\x65\x03\x04\x02\x03\x05\x00\x04\x40",
        };
        let padding = vec![0xff; block.len().saturating_sub(3 + head.len() + hash.output_len())];
        block == [&[0, 1], padding.as_slice(), &[0], head, digest(hash, message).as_ref()].concat()
    }

    /// The salt is as long as the hash.
    pub fn signed_pss(&self, hash: &'static Algorithm, message: &[u8], signature: &[u8]) -> bool {
        let (bits, length) = (self.modulus.bits() - 1, hash.output_len());
        let Some(block) = self.open(signature, bits) else { return false };
        let Some(zeros) = block.len().checked_sub(2 * length + 2) else { return false };
        let (masked, rest) = block.split_at(zeros + 1 + length);
        let (seed, trailer) = rest.split_at(length);

        let mask = (0_u32..).flat_map(|count| digest(hash, &[seed, &count.to_be_bytes()].concat()).as_ref().to_vec());
        let mut data: Vec<_> = masked.iter().zip(mask).map(|(byte, mask)| byte ^ mask).collect();
        data[0] &= 0xff >> (bits.next_multiple_of(8) - bits);
        let (padding, salt) = data.split_at(zeros + 1);
        let salted = [&[0; 8], digest(hash, message).as_ref(), salt].concat();
        trailer == [0xbc] && padding == [vec![0; zeros], vec![1]].concat() && digest(hash, &salted).as_ref() == seed
    }

    /// The block that was signed, if it fits in so many `bits`.
    fn open(&self, signature: &[u8], bits: u64) -> Option<Vec<u8>> {
        let number = BigUint::from_bytes_be(signature);
        if signature.len() as u64 != self.modulus.bits().div_ceil(8) || number >= self.modulus {
            return None;
        }
        let block = Some(number.modpow(&self.exponent, &self.modulus)).filter(|it| it.bits() <= bits)?.to_bytes_be();
        Some([vec![0; bits.div_ceil(8) as usize - block.len()], block].concat())
    }
}
