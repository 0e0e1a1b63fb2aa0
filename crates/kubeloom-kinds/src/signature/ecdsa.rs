//! Verifies ECDSA signatures on the NIST curves, each of which is y² = x³ − 3x + b.

use ring::digest::{Algorithm, digest};
use x509_parser::num_bigint::{BigInt, Sign};
use x509_parser::prelude::FromDer;
use x509_parser::signature_value::EcdsaSigValue;

/// In projective coordinates, so that adding needs no division. Each may be negative.
type Point = [BigInt; 3];

pub struct Key {
    curve: Curve,
    point: Point,
}

struct Curve {
    prime: BigInt,
    b: BigInt,
    order: BigInt,
    generator: Point,
}

impl Key {
    /// Reads an uncompressed point on the curve that has this object identifier.
    pub fn parse(oid: &str, encoded: &[u8]) -> Result<Self, &'static str> {
        let curve = Curve::named(oid).ok_or("x509: unsupported elliptic curve")?;
        let point = curve.point(encoded).ok_or("x509: failed to unmarshal elliptic curve point")?;
        Ok(Self { curve, point })
    }

    pub fn signed(&self, hash: &'static Algorithm, message: &[u8], signature: &[u8]) -> bool {
        let Self { curve, point } = self;
        let Curve { prime, order, generator, .. } = curve;
        let Ok(([], EcdsaSigValue { r, s })) = EcdsaSigValue::from_der(signature) else { return false };
        let [r, s] = [r, s].map(|number| BigInt::from_signed_bytes_be(number.as_ref()));
        if [&r, &s].into_iter().any(|number| number.sign() != Sign::Plus || number >= order) {
            return false;
        }
        let excess = (8 * hash.output_len() as u64).saturating_sub(order.bits());
        let hashed = BigInt::from_bytes_be(Sign::Plus, digest(hash, message).as_ref()) >> excess;
        let terms = [(divide(&hashed, &s, order), generator), (divide(&r, &s, order), point)];

        let mut sum: Point = [0, 1, 0].map(BigInt::from);
        for bit in (0..order.bits()).rev() {
            sum = curve.add(&sum, &sum);
            for (_, point) in terms.iter().filter(|(factor, _)| factor.bit(bit)) {
                sum = curve.add(&sum, point);
            }
        }
        // The point at infinity gives zero, which `r` is not.
        let [x, _, z] = &sum;
        divide(x, z, prime) % order == r
    }
}

impl Curve {
    fn named(oid: &str) -> Option<Self> {
        let row = include_str!("curves.txt").split("\n\n").find_map(|row| row.strip_prefix(oid)?.strip_prefix('\n'))?;
        let mut numbers = row.lines().map(|hex| BigInt::parse_bytes(hex.as_bytes(), 16));
        let mut next = || numbers.next().flatten();
        Some(Self { prime: next()?, b: next()?, order: next()?, generator: [next()?, next()?, 1.into()] })
    }

    fn point(&self, encoded: &[u8]) -> Option<Point> {
        let width = self.prime.bits().div_ceil(8) as usize;
        let (x, y) = encoded.strip_prefix(&[4]).filter(|both| both.len() == 2 * width)?.split_at(width);
        let [x, y] = [x, y].map(|bytes| BigInt::from_bytes_be(Sign::Plus, bytes));
        let gap: BigInt = x.pow(3) - &x * 3_u8 + &self.b - y.pow(2);
        (x < self.prime && y < self.prime && gap % &self.prime == BigInt::ZERO).then(|| [x, y, 1.into()])
    }

    /// The complete addition law, which also holds for a point with itself, with its opposite and with infinity.
    fn add(&self, [x1, y1, z1]: &Point, [x2, y2, z2]: &Point) -> Point {
        let (xx, yy, zz) = (x1 * x2, y1 * y2, z1 * z2);
        let (xy, xz, yz) = (x1 * y2 + x2 * y1, x1 * z2 + x2 * z1, y1 * z2 + y2 * z1);
        let offset = (&self.b * &zz - &xz) * 3_u8 % &self.prime;
        let (above, below) = (&yy + &offset, &yy - &offset);
        let mixed = (&self.b * &xz - &xx - &zz * 3_u8) * 3_u8 % &self.prime;
        let slope = (xx - zz) * 3_u8;
        [&xy * &below - &yz * &mixed, &slope * &mixed + &above * &below, yz * above + xy * slope]
            .map(|coordinate| coordinate % &self.prime)
    }
}

/// The quotient modulo `prime`, never negative. It is zero if the divisor is.
fn divide(dividend: &BigInt, divisor: &BigInt, prime: &BigInt) -> BigInt {
    (dividend * divisor.modpow(&(prime - 2_u8), prime) % prime + prime) % prime
}
