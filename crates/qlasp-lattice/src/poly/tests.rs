use std::vec::Vec;
use std::{format, vec};

use num_bigint::BigUint;

use crate::testing::{inputs, ring_test, seeded};
use crate::{
    Backend, Bits, Encoding, Exact, NttPoly, Poly, Ring, Rounded, Small, Truncated, packed_len,
};

fn poly<R: Ring>(backend: Backend, coefficients: &[u32]) -> Poly<R> {
    Poly::from_coefficients(backend, coefficients).unwrap()
}

fn list<R: Ring>(poly: &Poly<R>) -> Vec<u32> {
    poly.coefficients().collect()
}

fn bit_list<R: Ring>(bits: &Bits<R>) -> Vec<bool> {
    (0..R::N)
        .map(|i| bits.as_bytes()[i / 8] >> (i % 8) & 1 == 1)
        .collect()
}

fn centre<R: Ring>(x: u32) -> i64 {
    i64::from(x) - if x > R::Q / 2 { R::Q.into() } else { 0 }
}

fn packed<R: Ring>(coefficients: &[u32]) -> Vec<u8> {
    packed_at(R::WIDTH, coefficients)
}

fn packed_at(width: u32, coefficients: &[u32]) -> Vec<u8> {
    let number = coefficients
        .iter()
        .rfold(BigUint::ZERO, |high, &x| (high << width) + x);
    let mut bytes = number.to_bytes_le();
    bytes.resize(coefficients.len() * width as usize / 8, 0);
    bytes
}

ring_test! {
    fn products_agree_with_an_independent_ntt(backend) {
        let plan = tfhe_ntt::prime32::Plan::try_new(R::N, R::Q).unwrap();
        for a in inputs::<R>() {
            for mut b in inputs::<R>() {
                let (mut x, y) = (poly::<R>(backend, &a), poly(backend, &b).ntt());
                let product = &x.clone().ntt() * &y;
                x *= &y;
                let mut expected = a.clone();
                plan.fwd(&mut expected);
                plan.fwd(&mut b);
                plan.mul_assign_normalize(&mut expected, &b);
                plan.inv(&mut expected);
                assert_eq!(list(&product.inverse_ntt()), expected);
                assert_eq!(list(&x), expected);
            }
        }
    }
}

ring_test! {
    fn the_transform_inverts_and_is_the_same_on_every_back_end(backend) {
        for a in inputs::<R>() {
            let transformed = poly::<R>(backend, &a).ntt();
            assert_eq!(list(&transformed.0), list(&poly::<R>(Backend::PORTABLE, &a).ntt().0));
            assert_eq!(list(&transformed.inverse_ntt()), a);
        }
    }
}

ring_test! {
    fn sums_are_those_of_the_integers(backend) {
        let bits = Bits::<R>::random(&mut seeded(2));
        let set = bit_list(&bits);
        let each = |f: &dyn Fn(usize) -> u32| (0..R::N).map(|i| f(i) % R::Q).collect::<Vec<_>>();
        for a in inputs::<R>() {
            let after = |change: &dyn Fn(&mut Poly<R>)| {
                let mut x = poly(backend, &a);
                change(&mut x);
                list(&x)
            };
            let less_one = each(&|i| a[i] + R::Q - u32::from(set[i]));
            assert_eq!(after(&|x| x.add_where(&bits, R::Q - 1)), less_one);
            for b in inputs::<R>() {
                assert_eq!(after(&|x| *x += &poly(backend, &b)), each(&|i| a[i] + b[i]));
                assert_eq!(after(&|x| *x -= &poly(backend, &b)), each(&|i| a[i] + R::Q - b[i]));
            }
        }
    }
}

ring_test! {
    fn bits_are_taken_from_centred_coefficients(backend) {
        for a in inputs::<R>() {
            let x = poly::<R>(backend, &a);
            let each = |f: fn(i64) -> bool| a.iter().map(|&x| f(centre::<R>(x))).collect::<Vec<_>>();
            assert_eq!(bit_list(&x.exceeds(R::Q / 4)), each(|x| x.abs() > i64::from(R::Q / 4)));
            assert_eq!(bit_list(&x.centred_parity()), each(|x| x % 2 != 0));
        }
    }
}

ring_test! {
    fn packing_is_one_little_endian_number(backend) {
        for a in inputs::<R>() {
            let mut bytes = vec![0xff; R::PACKED_LEN];
            poly::<R>(backend, &a).pack::<Exact>(&mut bytes);
            assert_eq!(bytes, packed::<R>(&a));
            assert_eq!(list(&Poly::<R>::unpack::<Exact>(backend, &bytes).unwrap()), a);
        }
    }
}

ring_test! {
    fn a_coefficient_of_q_or_more_is_refused_wherever_it_stands(backend) {
        for position in (0..32).chain([R::N / 2, R::N - 1]) {
            for value in [R::Q, (1 << R::WIDTH) - 1] {
                let mut a = vec![R::Q - 1; R::N];
                a[position] = value;
                assert!(Poly::<R>::unpack::<Exact>(backend, &packed::<R>(&a)).is_none());
                assert!(Poly::<R>::from_coefficients(backend, &a).is_none());
            }
        }
    }
}

ring_test! {
    fn a_wrong_length_is_refused(backend) {
        for len in [0, R::PACKED_LEN - 1, R::PACKED_LEN + 1] {
            assert!(Poly::<R>::unpack::<Exact>(backend, &vec![0; len]).is_none());
        }
        for len in [0, R::N - 1, R::N + 1] {
            assert!(Poly::<R>::from_coefficients(backend, &vec![0; len]).is_none());
            assert!(Small::<R>::from_coefficients(backend, &vec![0; len]).is_none());
            assert!(Bits::<R>::from_bytes(&vec![0; len]).is_none());
        }
    }
}

ring_test! {
    fn signed_coefficients_keep_their_residues(backend) {
        let values: Vec<i16> = [0, 1, -1, 12288, -12288].into_iter().cycle().take(R::N).collect();
        let small = Small::<R>::from_coefficients(backend, &values).unwrap();
        let affine = |factor: i32, offset: i32| -> Vec<u32> {
            let value = |&x| (factor * i32::from(x) + offset).rem_euclid(R::Q as i32) as u32;
            values.iter().map(value).collect()
        };
        assert_eq!(list(&small.ntt().inverse_ntt()), affine(1, 0));
        let mut sum = poly::<R>(backend, &affine(0, -1));
        sum.add_twice(&small);
        assert_eq!(list(&sum), affine(2, -1));
    }
}

ring_test! {
    fn debug_output_shows_no_coefficient(backend) {
        let text = format!("{:?}", poly::<R>(backend, &vec![777; R::N]));
        assert!(text.contains("redacted") && !text.contains("777"), "{text}");
    }
}

ring_test! {
    fn compression_follows_its_formulas(backend) {
        fn check<R: Ring, E: Encoding>(backend: Backend, a: &[u32], encode: impl Fn(u64) -> u64, decode: impl Fn(u64) -> u64) {
            let mut bytes = vec![0; packed_len::<R, E>()];
            poly::<R>(backend, a).pack::<E>(&mut bytes);
            let numbers: Vec<u32> = a.iter().map(|&x| encode(x.into()) as u32).collect();
            assert_eq!(bytes, packed_at((8 * bytes.len() / R::N) as u32, &numbers));
            let decoded = numbers.iter().map(|&c| (decode(c.into()) % u64::from(R::Q)) as u32);
            assert!(Poly::<R>::unpack::<E>(backend, &bytes).unwrap().coefficients().eq(decoded));
        }
        let q = u64::from(R::Q);
        let steps = (0..R::N as u64).map(|i| ((i / 4 % 16 * q / 16 + i % 4 + q - 1) % q) as u32).collect();
        for a in inputs::<R>().into_iter().chain([steps]) {
            check::<R, Rounded<3>>(backend, &a, |x| (8 * x + q / 2) / q % 8, |c| (c * q + 4) / 8);
            check::<R, Truncated<2>>(backend, &a, |x| x / 4, |c| 4 * c + 2);
            check::<R, Truncated<10>>(backend, &a, |x| x / 1024, |c| 1024 * c + 512);
        }
        let beyond = packed_at(R::WIDTH - 2, &vec![R::Q / 4 + 1; R::N]);
        assert!(Poly::<R>::unpack::<Truncated<2>>(backend, &beyond).is_none());
    }
}

ring_test! {
    fn copies_vote_with_their_magnitudes(backend) {
        for a in inputs::<R>() {
            for copies in [1, 2, 4] {
                let (part, bound) = (R::N / copies, copies as u32 * (R::Q / 4));
                let sum = |i: usize| a[i..].iter().step_by(part).map(|&x| centre::<R>(x).abs()).sum::<i64>();
                let expected: Vec<_> = (0..R::N).map(|i| i < part && sum(i) > bound.into()).collect();
                assert_eq!(bit_list(&poly::<R>(backend, &a).sum_exceeds(copies, bound)), expected);
            }
        }
    }
}

ring_test! {
    fn value_i_is_the_one_at_psi_to_the_2i_plus_1(backend) {
        let (a, q, psi) = (inputs::<R>().pop().unwrap(), u64::from(R::Q), u64::from(R::PSI));
        let points = core::iter::successors(Some(psi), |x| Some(x * psi % q * psi % q)).take(R::N);
        let values: Vec<u32> = points.map(|x| a.iter().rfold(0, |high, &c| (high * x + u64::from(c)) % q) as u32).collect();
        let mut bytes = vec![0; R::PACKED_LEN];
        poly::<R>(backend, &a).ntt().pack(&mut bytes);
        assert_eq!(bytes, packed::<R>(&values));
        assert_eq!(list(&NttPoly::<R>::unpack(backend, &bytes).unwrap().inverse_ntt()), a);

        NttPoly::<R>::from_values(backend, |i| u16::MAX - i as u16).pack(&mut bytes);
        assert_eq!(bytes, packed::<R>(&(0..R::N as u32).map(|i| (65535 - i) % R::Q).collect::<Vec<_>>()));
    }
}

ring_test! {
    fn a_reciprocal_exists_unless_a_value_is_zero(backend) {
        let x = NttPoly::<R>::from_values(backend, |i| 1 + i as u16);
        assert_eq!(list(&(&x * &x.invert().unwrap()).0), vec![1; R::N]);
        assert!(NttPoly::<R>::from_values(backend, |i| i as u16).invert().is_none());
    }
}

ring_test! {
    fn the_norm_is_that_of_the_centred_coefficients(backend) {
        for a in inputs::<R>() {
            let (x, centred) = (poly::<R>(backend, &a), || a.iter().map(|&x| centre::<R>(x)));
            assert!(x.centred_coefficients().map(i64::from).eq(centred()));
            assert_eq!(x.squared_norm(), centred().fold(0u64, |sum, x| sum.saturating_add((x * x) as u64)));
        }
    }
}
