//! Nodes of different types in one cluster.

use std::any::{Any, TypeId, type_name};
use std::fmt::{self, Debug};

use crate::context::Context;
use crate::kind::Kind;
use crate::{Event, Protocol};

macro_rules! roles {
    ($(#[$doc:meta])* $name:ident: A $(, $other:ident)+) => {
        roles!($(#[$doc])* $name: A $(, $other)+; $($other)+);
    };
    ($(#[$doc:meta])* $name:ident: $($role:ident),+; $($other:ident)+) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub enum $name<$($role),+> {$(
            #[doc = concat!("A node of type `", stringify!($role), "`.")]
            $role($role),
        )+}

        impl<$($role: Any),+> $name<$($role),+> {
            /// The node's state, if it is of this type.
            ///
            /// # Panics
            ///
            /// If none of the roles is, since a check would then pass on no node at all.
            #[track_caller]
            pub fn get<T: Any>(&self) -> Option<&T> {
                let is_a_role = [$(TypeId::of::<$role>()),+].contains(&TypeId::of::<T>());
                assert!(is_a_role, "{} is no role of {}", type_name::<T>(), type_name::<Self>());
                match self {$(
                    Self::$role(node) => (node as &dyn Any).downcast_ref(),
                )+}
            }
        }

        /// Only the role's own state or timer is shown.
        impl<$($role: Debug),+> Debug for $name<$($role),+> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self {$(
                    Self::$role(it) => it.fmt(f),
                )+}
            }
        }

        impl<A: Protocol, $($other),+> Protocol for $name<$($role),+>
        where
            $($other: Protocol<Message = A::Message, Input = A::Input, Output = A::Output>),+
        {
            type Message = A::Message;
            type Input = A::Input;
            type Output = A::Output;
            type Timer = $name<$($role::Timer),+>;

            fn handle(&mut self, event: Event<Self>, cx: &mut Context<Self>) {
                match self {$(
                    Self::$role(node) => {
                        let event = match event {
                            Event::Start => Event::Start,
                            Event::Message(port, message) => Event::Message(port, message),
                            Event::Input(input) => Event::Input(input),
                            Event::Timer($name::$role(timer)) => Event::Timer(timer),
                            // A node gets only the timers that it has set.
                            Event::Timer(_) => return,
                        };
                        delegate(node, event, cx, $name::$role);
                    }
                )+}
            }

            fn kind(message: &A::Message) -> Kind<'_> {
                A::kind(message)
            }

            fn size(message: &A::Message) -> Option<usize> {
                A::size(message)
            }

            fn recover(&mut self, crashed: Self) {
                match (self, crashed) {
                    $((Self::$role(node), Self::$role(crashed)) => node.recover(crashed),)+
                    // It has come back in another role, with nothing to take over.
                    _ => {}
                }
            }
        }
    };
}

roles! {
    /// A node that has one of two roles, such as server and client.
    ///
    /// The roles have the same `Message`, `Input` and `Output`, and each has its own state and
    /// timers. The first says what a message's kind and size are. It is `Clone`, `Eq` and `Hash` if
    /// they are, and uses no time if they use none.
    Role2: A, B
}
roles! {
    /// A node that has one of three roles. See [`Role2`].
    Role3: A, B, C
}
roles! {
    /// A node that has one of four roles. See [`Role2`]. For more, let a role be one of these too.
    Role4: A, B, C, D
}

/// Lets a role handle an event, and makes its effects the node's.
fn delegate<P: Protocol, R: Protocol<Message = P::Message, Output = P::Output>>(
    role: &mut R,
    event: Event<R>,
    cx: &mut Context<P>,
    timer: fn(R::Timer) -> P::Timer,
) {
    let mut inner = Context::new(cx.id(), cx.degree());
    cx.embed(&mut inner, |inner| role.handle(event, inner));
    inner.drain().for_each(|effect| cx.push(effect.map(|it| it, |it| it, timer)));
}
